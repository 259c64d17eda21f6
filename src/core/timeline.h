// A quantity over time, in bounded memory: when its buckets run out, each two become one.
//
// What it holds in the end depends only on what it was told, so timelines that were filled apart
// can be brought to one width and merged.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/units.h"

namespace rocelab {

struct TimeGrid {
  Time origin;
  Duration width;
  size_t most_buckets = 0;

  // The same with the least doubling of its width that reaches `end`.
  TimeGrid reaching(Time end) const {
    TimeGrid wider = *this;
    while (wider.index_of(end) >= most_buckets) wider.width = wider.width * 2;
    return wider;
  }
  size_t index_of(Time time) const {
    return static_cast<size_t>(std::max<int64_t>((time - origin) / width, 0));
  }
  Time start_of(size_t bucket) const { return origin + width * static_cast<int64_t>(bucket); }
};

class Timeline {
 public:
  enum class Keeps : uint8_t { kSum, kPeak };

  // It records nothing, at next to no cost.
  Timeline() = default;
  Timeline(Keeps keeps, const TimeGrid& grid)
      : end_(grid.start_of(1)), begin_(grid.origin), grid_(grid), keeps_(keeps) {}

  // For sums, in any order of time.
  void add(Time now, int64_t amount) {
    if (now >= end_ || now < begin_) [[unlikely]] {
      move_to(now, 0);
    }
    current_ += amount;
  }
  // For peaks, in order of time: it has been at this level since the last call.
  void hold(int64_t level, Time until) {
    current_ = std::max(current_, level);
    if (until >= end_) [[unlikely]] {
      move_to(until, level);
    }
  }

  // `grid` is this one's own, as wide or wider. What lies past `count` buckets joins the last.
  std::vector<int64_t> values(const TimeGrid& grid, size_t count) const;

 private:
  void move_to(Time now, int64_t level);
  void merge(std::vector<int64_t>& values, size_t bucket, int64_t value) const;

  int64_t current_ = 0;
  Time end_ = Time::never();
  Time begin_;
  TimeGrid grid_;
  Keeps keeps_ = Keeps::kSum;
  std::vector<int64_t> values_;
};

}  // namespace rocelab
