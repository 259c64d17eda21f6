// The pending events of one actor: a fixed set of slots, each with one time or none.
//
// It is a tournament tree whose keys pack a time above a slot number. One integer comparison then
// orders events by time and breaks ties by slot, and an update is a walk to the root with no
// data-dependent branch. Times are relative to a base that moves, so that they fit in the key.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "core/units.h"

namespace rocelab {

class Agenda {
  static constexpr int kSlotBits = 20;

 public:
  static constexpr uint32_t kMostSlots = 1U << kSlotBits;
  // An event set within this time of the present fires exactly on time. A later one may fire
  // early, and its handler must then set it again.
  static constexpr Duration kReach = Duration::from_ps(int64_t{1} << 42);

  struct Event {
    Time time;
    uint32_t slot;
  };

  explicit Agenda(uint32_t slots)
      : leaves_(leaves_for(std::max(slots, 2U))), keys_(2 * size_t{leaves_}, kNone) {}

  // Time::never() clears the slot.
  void set(uint32_t slot, Time time) { replay(slot, key_for(slot, time)); }
  // The same, for a slot that seldom changes.
  void set_if_new(uint32_t slot, Time time) {
    const uint64_t key = key_for(slot, time);
    if (keys_[leaves_ + slot] != key) replay(slot, key);
  }

  // The earliest event; the lowest slot wins a tie. With none, its time is past any window's end.
  Event first() const {
    return {base_ + Duration::from_ps(static_cast<int64_t>(keys_[1] >> kSlotBits)),
            static_cast<uint32_t>(keys_[1] & (kMostSlots - 1))};
  }
  // Among the slots from `first` to `last`.
  bool has_any_before(uint32_t first, uint32_t last, Time time) const {
    return *std::min_element(&keys_[leaves_ + first], &keys_[leaves_ + last] + 1) <
           key_for(0, time);
  }
  void prefetch() const { __builtin_prefetch(keys_.data()); }
  Time first_time() const { return keys_[1] == kNone ? Time::never() : first().time; }

  // Every event comes so much later.
  void delay(Duration length) { base_ = base_ + length; }
  // Declares that no event is pending before `now`, and that none will be set before it.
  void advance_to(Time now) {
    if (now - base_ > kReach) [[unlikely]] {
      const uint64_t shift = key_of(now - base_, 0);
      for (uint64_t& key : keys_) key = key == kNone ? kNone : key - shift;
      base_ = now;
    }
  }

 private:
  static constexpr uint64_t kNone = ~uint64_t{0};
  static constexpr Duration kFarthest = kReach * 3;

  // Without a power of two, the first slots are a step nearer the root. That is a gain only if all
  // the busy ones are, which are the first half. A host's departure is then right under it.
  static uint32_t leaves_for(uint32_t slots) {
    return std::bit_ceil(slots) - slots >= slots / 2 ? slots : std::bit_ceil(slots);
  }

  static uint64_t key_of(Duration offset, uint32_t slot) {
    return static_cast<uint64_t>(offset.ps()) << kSlotBits | slot;
  }

  uint64_t key_for(uint32_t slot, Time time) const {
    const uint64_t key = key_of(std::min(time - base_, kFarthest), slot);
    return time == Time::never() ? kNone : key;
  }

  void replay(uint32_t slot, uint64_t key) {
    uint64_t* const keys = keys_.data();
    size_t node = leaves_ + slot;
    keys[node] = key;
    do {
      key = std::min(key, keys[node ^ 1]);
      node >>= 1;
      keys[node] = key;
    } while (node > 1);
  }

  Time base_;
  uint32_t leaves_;
  std::vector<uint64_t> keys_;
};

}  // namespace rocelab
