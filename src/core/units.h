// Time, size and rate as distinct integer types, so that they cannot be mixed up.
#pragma once

#include <cmath>
#include <compare>
#include <cstdint>
#include <limits>

namespace rocelab {

// Arithmetic that makes sense for any amount of one unit.
template <class Self>
class Quantity {
 public:
  static constexpr Self max() { return of(std::numeric_limits<int64_t>::max()); }

  constexpr auto operator<=>(const Quantity&) const = default;

  friend constexpr Self operator+(Self a, Self b) { return of(a.count_ + b.count_); }
  friend constexpr Self operator-(Self a, Self b) { return of(a.count_ - b.count_); }
  friend constexpr Self& operator+=(Self& a, Self b) { return a = a + b; }
  friend constexpr Self& operator-=(Self& a, Self b) { return a = a - b; }
  friend constexpr Self operator*(Self a, int64_t times) { return of(a.count_ * times); }
  friend constexpr Self operator/(Self a, int64_t parts) { return of(a.count_ / parts); }
  friend constexpr int64_t operator/(Self a, Self b) { return a.count_ / b.count_; }
  friend constexpr Self operator%(Self a, Self b) { return of(a.count_ % b.count_); }
  friend constexpr double ratio(Self a, Self b) { return a.real() / b.real(); }

  // Rounds toward zero.
  constexpr Self scaled(double factor) const { return of(static_cast<int64_t>(real() * factor)); }
  constexpr bool is_zero() const { return count_ == 0; }

 protected:
  static constexpr Self of(int64_t count) {
    Self self;
    self.count_ = count;
    return self;
  }
  constexpr int64_t raw() const { return count_; }
  constexpr double real() const { return static_cast<double>(count_); }

 private:
  int64_t count_ = 0;
};

class Duration : public Quantity<Duration> {
 public:
  static constexpr Duration from_ps(int64_t ps) { return of(ps); }
  static constexpr Duration from_ns(int64_t ns) { return of(ns * 1000); }

  constexpr int64_t ps() const { return raw(); }
  constexpr int64_t ns() const { return raw() / 1000; }
  constexpr double seconds() const { return real() * 1e-12; }
};

class Bytes : public Quantity<Bytes> {
 public:
  static constexpr Bytes from(int64_t count) { return of(count); }

  constexpr int64_t count() const { return raw(); }
  constexpr double bits() const { return real() * 8; }
};

class Rate : public Quantity<Rate> {
 public:
  static constexpr Rate from_bps(int64_t bps) { return of(bps); }

  constexpr int64_t bps() const { return raw(); }
  constexpr double gbps() const { return real() / 1e9; }
};

// An instant of simulated time. Picoseconds in 63 bits last 106 days.
class Time {
 public:
  constexpr Time() = default;
  constexpr explicit Time(Duration since_zero) : since_zero_(since_zero) {}
  static constexpr Time never() { return Time(Duration::max()); }

  constexpr Duration since_zero() const { return since_zero_; }
  constexpr int64_t ns() const { return since_zero_.ns(); }

  constexpr auto operator<=>(const Time&) const = default;
  friend constexpr Time operator+(Time t, Duration d) { return Time(t.since_zero_ + d); }
  friend constexpr Time operator-(Time t, Duration d) { return Time(t.since_zero_ - d); }
  friend constexpr Duration operator-(Time a, Time b) { return a.since_zero_ - b.since_zero_; }

 private:
  Duration since_zero_;
};

// How many whole `unit`s it takes to hold `amount`.
template <class Q>
constexpr int64_t divide_up(Q amount, Q unit) {
  return amount / unit + ((amount % unit).is_zero() ? 0 : 1);
}

constexpr Duration time_to_send(Bytes size, Rate rate) {
  return Duration::from_ps(
      static_cast<int64_t>(size.bits() * 1e12 / static_cast<double>(rate.bps())));
}

constexpr Bytes bytes_sent_in(Duration time, Rate rate) {
  return Bytes::from(static_cast<int64_t>(static_cast<double>(time.ps()) *
                                          static_cast<double>(rate.bps()) / 8e12));
}

// Zero if no time passed.
constexpr Rate rate_of(Bytes size, Duration time) {
  if (time <= Duration()) return {};
  return Rate::from_bps(static_cast<int64_t>(size.bits() * 1e12 / static_cast<double>(time.ps())));
}

// A signal covers 0.198 m in a nanosecond.
constexpr double kPicosecondsAMetre = 1000 / 0.198;

inline Duration cable_delay(double metres) {
  return Duration::from_ps(std::llround(metres * kPicosecondsAMetre));
}
inline int64_t cable_metres(Duration delay) {
  return std::llround(static_cast<double>(delay.ps()) / kPicosecondsAMetre);
}

// The language fixes the type of a literal's argument.
using Literal = unsigned long long;

constexpr Duration operator""_ps(Literal n) { return Duration::from_ps(static_cast<int64_t>(n)); }
constexpr Duration operator""_ns(Literal n) { return 1000_ps * static_cast<int64_t>(n); }
constexpr Duration operator""_us(Literal n) { return 1000_ns * static_cast<int64_t>(n); }
constexpr Duration operator""_ms(Literal n) { return 1000_us * static_cast<int64_t>(n); }
constexpr Duration operator""_s(Literal n) { return 1000_ms * static_cast<int64_t>(n); }
constexpr Bytes operator""_B(Literal n) { return Bytes::from(static_cast<int64_t>(n)); }
constexpr Bytes operator""_KB(Literal n) { return 1000_B * static_cast<int64_t>(n); }
constexpr Bytes operator""_MB(Literal n) { return 1000_KB * static_cast<int64_t>(n); }
constexpr Bytes operator""_KiB(Literal n) { return 1024_B * static_cast<int64_t>(n); }
constexpr Bytes operator""_MiB(Literal n) { return 1024_KiB * static_cast<int64_t>(n); }
constexpr Rate operator""_Mbps(Literal n) {
  return Rate::from_bps(1'000'000) * static_cast<int64_t>(n);
}
constexpr Rate operator""_Gbps(Literal n) { return 1000_Mbps * static_cast<int64_t>(n); }

}  // namespace rocelab
