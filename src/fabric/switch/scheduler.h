// Which of a port's queues sends next: strict classes first, from the highest down, and then
// deficit weighted round robin (Shreedhar and Varghese, SIGCOMM 1995) among the rest.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "core/units.h"
#include "scenario/qos.h"

namespace rocelab {

class Scheduler {
 public:
  Scheduler() = default;
  Scheduler(const PortQos& qos, bool by_packet) : one_packet_a_turn_(by_packet), qos_(&qos) {
    for (uint32_t index = 0; index < kPriorities; ++index) {
      if (qos.classes[index].weight == 0) strict_ |= bit(index);
    }
  }

  // `ready` is not empty. `head_size(class)` is the size of that queue's first frame.
  template <class HeadSize>
  uint32_t pick(PriorityMask ready, HeadSize head_size) {
    const auto strict = static_cast<PriorityMask>(ready & strict_);
    if (strict != 0) return static_cast<uint32_t>(std::bit_width(strict)) - 1;
    // A queue with no rival earns and spends nothing.
    if ((ready & (ready - 1)) == 0) return turn_ = static_cast<uint32_t>(std::countr_zero(ready));
    if (one_packet_a_turn_) return turn_ = after(turn_, ready);

    while (!has_bit(ready, turn_) || deficits_[turn_] < head_size(turn_)) {
      if (!has_bit(ready, turn_)) deficits_[turn_] = {};
      turn_ = after(turn_, ready);
      deficits_[turn_] += kQuantumPerWeight * qos_->classes[turn_].weight;
    }
    deficits_[turn_] -= head_size(turn_);
    return turn_;
  }

 private:
  // Small, so that classes interleave finely. A frame may take several turns to earn.
  static constexpr Bytes kQuantumPerWeight = 32_B;

  static uint32_t after(uint32_t index, PriorityMask ready) {
    const int skipped = std::countr_zero(std::rotr(ready, static_cast<int>(index + 1)));
    return (index + 1 + static_cast<uint32_t>(skipped)) % kPriorities;
  }

  PriorityMask strict_ = 0;
  bool one_packet_a_turn_ = false;
  uint32_t turn_ = 0;
  const PortQos* qos_ = nullptr;
  std::array<Bytes, kPriorities> deficits_{};
};

}  // namespace rocelab
