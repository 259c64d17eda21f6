// Which of a port's queues sends next: strict classes first, from the highest down, and then
// deficit weighted round robin (Shreedhar and Varghese, SIGCOMM 1995) among the rest. Best-effort
// classes share equally what those leave.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>

#include "core/units.h"
#include "scenario/qos.h"

namespace rocelab {

class Scheduler {
 public:
  using Deficits = std::array<Bytes, kPriorities>;

  Scheduler() = default;
  Scheduler(const PortQos& qos, bool by_packet) : one_packet_a_turn_(by_packet) {
    for (uint32_t index = 0; index < kPriorities; ++index) {
      if (qos.classes[index].weight == 0) strict_ |= bit(index);
      if (qos.classes[index].weight == kBestEffort) best_effort_ |= bit(index);
    }
  }

  // `ready` is not empty. Nothing if weights must decide.
  std::optional<uint32_t> pick_at_once(PriorityMask ready) {
    const auto strict = static_cast<PriorityMask>(ready & strict_);
    if (strict != 0) return static_cast<uint32_t>(std::bit_width(strict)) - 1;
    // A queue with no rival earns and spends nothing.
    if ((ready & (ready - 1)) != 0 && !one_packet_a_turn_) return std::nullopt;
    return turn_ = after(turn_, ready);
  }

  // Whether picking this class, when it has no rival, would change nothing here.
  bool rests_on(uint32_t index) const { return turn_ == index || has_bit(strict_, index); }

  // `head_size(class)` is the size of that queue's first frame.
  template <class HeadSize>
  uint32_t pick_by_weight(PriorityMask ready, const PortQos& qos, Deficits& deficits,
                          HeadSize head_size) {
    if (without(ready, best_effort_) != 0) ready = without(ready, best_effort_);
    while (!has_bit(ready, turn_) || deficits[turn_] < head_size(turn_)) {
      if (!has_bit(ready, turn_)) deficits[turn_] = {};
      turn_ = after(turn_, ready);
      deficits[turn_] += kQuantumPerWeight * std::max(qos.classes[turn_].weight, 1);
    }
    deficits[turn_] -= head_size(turn_);
    return turn_;
  }

 private:
  // Small, so that classes interleave finely. A frame may take several turns to earn.
  static constexpr Bytes kQuantumPerWeight = 32_B;

  static uint8_t after(uint32_t index, PriorityMask ready) {
    const int skipped = std::countr_zero(std::rotr(ready, static_cast<int>(index + 1)));
    return static_cast<uint8_t>((index + 1 + static_cast<uint32_t>(skipped)) % kPriorities);
  }

  PriorityMask strict_ = 0;
  PriorityMask best_effort_ = 0;
  bool one_packet_a_turn_ = false;
  uint8_t turn_ = 0;
};

}  // namespace rocelab
