// Ties simulated time to the wall clock. Time that the lab could not keep up with is let go, and
// never made up later.
#pragma once

#include <algorithm>
#include <chrono>
#include <deque>

#include "core/units.h"

namespace rocelab {

using WallClock = std::chrono::steady_clock;

inline Duration as_duration(WallClock::duration real) {
  return Duration::from_ns(
      std::chrono::nanoseconds(std::min<WallClock::duration>(real, std::chrono::days(50))).count());
}

class Pace {
 public:
  // Picoseconds overflow after 106 days, and a report's time axis needs room to double.
  static constexpr Time kEnd{86'400_s * 40};

  explicit Pace(WallClock::time_point start) : start_(start), samples_{{start, Time()}} {}

  WallClock::time_point start() const { return start_; }
  // Where simulated time should be.
  Time target(WallClock::time_point wall) const {
    return std::min(Time(as_duration(wall - start_ - lost_)), kEnd);
  }

  void note(WallClock::time_point wall, Time simulated) {
    const Duration excess = target(wall) - simulated - kMostLag;
    if (excess > Duration()) lost_ += std::chrono::nanoseconds(excess.ns());
    if (wall - samples_.back().wall >= kWindow / 8) samples_.push_back({wall, simulated});
    while (samples_.size() > 1 && wall - samples_[1].wall >= kWindow) samples_.pop_front();
    const Duration real = as_duration(wall - samples_[0].wall);
    if (real > kMostLag * 4)
      recent_ = std::min(ratio(simulated - samples_[0].simulated, real), 1.0);
  }
  // Simulated seconds in each of the last real one.
  double recent() const { return recent_; }

 private:
  static constexpr Duration kMostLag = 10_ms;
  static constexpr std::chrono::milliseconds kWindow{1000};

  struct Sample {
    WallClock::time_point wall;
    Time simulated;
  };

  WallClock::time_point start_;
  WallClock::duration lost_{};
  std::deque<Sample> samples_;
  double recent_ = 1;
};

}  // namespace rocelab
