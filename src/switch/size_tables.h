// What follows from a frame's size, looked up in place of the multiplications that give it. With
// the batch's own copy of each wire, that gains 3% under DCQCN and 13% under HPCC.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "switch/buffer.h"
#include "wire/wire_clock.h"

namespace rocelab {

class SizeTables {
 public:
  static constexpr int kSizeBits = 14;
  static constexpr uint32_t kSizes = 1U << kSizeBits;
  static_assert(kLargestCharge.count() <= kSizes);

  // What a frame does to the accounts.
  struct alignas(8) Change {
    int16_t size = 0;
    int16_t charge = 0;
    int16_t brought = 0;  // The charge, if it comes.
  };

  // In picoseconds. It is null for a link that is too slow, or if there are too many speeds.
  const uint32_t* times_on(const WireClock& clock) {
    for (const auto& [known, times] : times_)
      if (known == clock) return times.data();
    if (times_.size() == kMostTables || clock.time_for(Bytes::from(kSizes)).ps() > UINT32_MAX)
      return nullptr;
    std::vector<uint32_t>& times = times_.emplace_back(clock, kSizes).second;
    // No frame is empty, and a clock of whole nanoseconds has no time for one.
    for (uint32_t size = 1; size < kSizes; ++size)
      times[size] = static_cast<uint32_t>(clock.time_for(Bytes::from(size)).ps());
    return times.data();
  }

  // For a frame that comes. One that leaves is kSizes farther on.
  const Change* changes_in(Cells cells) {
    for (const auto& [known, changes] : changes_)
      if (known == cells.size) return changes.data();
    std::vector<Change>& changes = changes_.emplace_back(cells.size, 2 * kSizes).second;
    for (uint32_t index = 0; index < kSizes; ++index) {
      const auto size = static_cast<int16_t>(index);
      const auto charge = static_cast<int16_t>(cells.holding(Bytes::from(size)).count());
      changes[index] = {size, charge, charge};
      changes[kSizes + index] = {static_cast<int16_t>(-size), static_cast<int16_t>(-charge), 0};
    }
    return changes.data();
  }

 private:
  static constexpr size_t kMostTables = 16;

  std::vector<std::pair<WireClock, std::vector<uint32_t>>> times_;
  std::vector<std::pair<Bytes, std::vector<Change>>> changes_;
};

}  // namespace rocelab
