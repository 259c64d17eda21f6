// DCQCN's congestion estimate. In each period, alpha <- (1 - g) alpha, plus g if a CNP came.
// The periods are never simulated: a run of quiet ones is a single power.
#pragma once

#include <cstdint>

#include "core/state_walk.h"
#include "core/units.h"

namespace rocelab {

// By squaring, since std::pow may round differently from one library to the next.
inline double power(double base, int64_t exponent) {
  double result = 1;
  for (; exponent > 0; exponent >>= 1, base *= base) {
    if ((exponent & 1) != 0) result *= base;
  }
  return result;
}

class LazyAlpha {
 public:
  LazyAlpha(double gain, Duration period) : gain_(gain), period_(period) {}

  // The first period begins now.
  void start(Time now, double alpha) {
    alpha_ = alpha;
    period_end_ = now + period_;
    notified_ = false;
  }

  void on_cnp(Time now) {
    catch_up(now);
    notified_ = true;
  }

  double at(Time now) {
    catch_up(now);
    return alpha_;
  }

  void walk(StateWalk& walk) { walk.instant(period_end_); }

 private:
  void catch_up(Time now) {
    if (now < period_end_) return;
    const int64_t quiet = (now - period_end_) / period_;
    alpha_ = ((1 - gain_) * alpha_ + (notified_ ? gain_ : 0)) * power(1 - gain_, quiet);
    period_end_ = period_end_ + period_ * (quiet + 1);
    notified_ = false;
  }

  double gain_;
  Duration period_;
  double alpha_ = 1;
  Time period_end_ = Time::never();
  bool notified_ = false;
};

}  // namespace rocelab
