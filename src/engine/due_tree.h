// A time for each of many items, which finds the next item that is due in O(log n).
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "core/branchless.h"
#include "core/prefetch.h"
#include "core/units.h"

namespace rocelab {

class DueTree {
 public:
  explicit DueTree(uint32_t items = 1)
      : leaves_(std::bit_ceil(items)), times_(2 * size_t{leaves_}, Time::never()) {}

  uint32_t capacity() const { return leaves_; }
  Time time_of(uint32_t item) const { return times_[leaves_ + item]; }
  void prefetch() const {
    fetch_soon(times_.data());
    fetch_soon(&times_[leaves_]);
  }
  Time earliest() const { return times_[1]; }

  void set(uint32_t item, Time time) {
    size_t node = leaves_ + item;
    times_[node] = time;
    while (node > 1) {
      time = earlier_of(time, times_[node ^ 1]);
      node >>= 1;
      times_[node] = time;
    }
  }

  // The first item from `start` on, wrapping round, that is due by `now`.
  // Requires earliest() <= now.
  uint32_t next_due(uint32_t start, Time now) const {
    size_t node = leaves_ + (start & (leaves_ - 1));
    while (times_[node] > now) {
      // To the largest subtree that begins right after this one; past the last, that is the root.
      ++node;
      node >>= std::countr_zero(node);
    }
    while (node < leaves_) node = 2 * node + (times_[2 * node] > now ? 1 : 0);
    return static_cast<uint32_t>(node - leaves_);
  }

  void double_capacity() {
    DueTree larger(2 * leaves_);
    for (uint32_t item = 0; item < leaves_; ++item) larger.set(item, times_[leaves_ + item]);
    *this = std::move(larger);
  }

 private:
  uint32_t leaves_;
  std::vector<Time> times_;
};

}  // namespace rocelab
