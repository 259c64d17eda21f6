// A quantity over time, in bounded memory. Only buckets in which something happens take room, so a
// short burst in a long, quiet run keeps its detail. When room runs out, each two buckets become
// one.
//
// What it holds in the end depends only on what it was told, so sums that were filled apart can be
// added up, with the same result however they were shared out.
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
  // A sum is that of one bucket, and is never zero. A peak holds for each bucket until the next
  // entry.
  struct Entry {
    int64_t bucket = 0;
    int64_t value = 0;

    bool operator==(const Entry&) const = default;
  };

  // It records nothing, at next to no cost.
  Timeline() = default;
  // It begins at the grid's width, and has room for `most_buckets` entries.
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

  // A hint that it may soon move to another bucket.
  void prefetch() const {
    if (!entries_.empty()) __builtin_prefetch(&entries_.back(), 1);
  }

  // These two are for sums. The amount is spread evenly.
  void add_between(Time from, Time until, int64_t amount);
  int64_t sum() const { return stored_ + current_; }
  // For sums that began on the same grid.
  void add_all(Timeline other);

  Keeps keeps() const { return keeps_; }
  // With the width that it has come to.
  const TimeGrid& grid() const { return grid_; }
  // In order, on that grid. What lies at `end` or later joins the last bucket before it.
  std::vector<Entry> entries_before(Time end) const;
  // `grid` is this one's own, as wide or wider. What lies past `count` buckets joins the last.
  std::vector<int64_t> values(const TimeGrid& grid, size_t count) const;

 private:
  bool is_recording() const { return grid_.most_buckets > 0; }
  int64_t bucket_of(Time time) const { return static_cast<int64_t>(grid_.index_of(time)); }
  int64_t last_level() const { return entries_.empty() ? 0 : entries_.back().value; }
  void add_entry(Entry entry);
  // In place of any entries from that bucket on.
  void set_level(Entry entry);
  void store_current();
  void open_bucket_of(Time now);
  void double_width();
  void fit();
  void move_to(Time now, int64_t level);

  // The bucket from begin_ to end_ is being filled.
  int64_t current_ = 0;
  Time end_ = Time::never();
  Time begin_;
  TimeGrid grid_;
  Keeps keeps_ = Keeps::kSum;
  int64_t stored_ = 0;
  std::vector<Entry> entries_;
};

}  // namespace rocelab
