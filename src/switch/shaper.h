// Rate limits and guarantees of a port and its queues, in bytes on the wire or in packets.
#pragma once

#include <algorithm>
#include <array>

#include "core/state_walk.h"
#include "core/units.h"
#include "scenario/qos.h"

namespace rocelab {

class Shaper {
 public:
  static bool is_needed(const PortQos& qos) {
    return !qos.max_rate.is_zero() || std::ranges::any_of(qos.classes, [](const ClassSettings& c) {
      return !c.min_rate.is_zero() || !c.max_rate.is_zero();
    });
  }

  Shaper(const PortQos& qos, Rate line_rate)
      : qos_(qos), credit_(time_to_send(kLargestMtu * 2, line_rate)) {}

  // When one of these classes may next send.
  Time next_turn(PriorityMask ready) const {
    Time next = Time::never();
    for (uint32_t index = 0; index < kPriorities; ++index)
      if (has_bit(ready, index)) next = std::min(next, allowed_at_[index]);
    return std::max(next, port_allowed_at_);
  }

  // Those that the scheduler may choose from: any that are under their guarantee, or else all that
  // are under their limit.
  PriorityMask eligible(PriorityMask ready, Time now) const {
    if (now < port_allowed_at_) return 0;
    PriorityMask owed = 0;
    for (uint32_t index = 0; index < kPriorities; ++index) {
      if (now < allowed_at_[index]) ready = without(ready, bit(index));
      if (!qos_.classes[index].min_rate.is_zero() && owed_at_[index] <= now) owed |= bit(index);
    }
    return (ready & owed) != 0 ? ready & owed : ready;
  }

  void on_sent(uint32_t traffic_class, Bytes wire_size, Time now) {
    const Bytes size = qos_.shapes_packets ? kShapedPacket : wire_size;
    const auto spend = [&](Time& next, Rate rate) {
      if (!rate.is_zero()) next = std::max(next, now - credit_) + time_to_send(size, rate);
    };
    spend(port_allowed_at_, qos_.max_rate);
    spend(allowed_at_[traffic_class], qos_.classes[traffic_class].max_rate);
    // What a class sends beyond its guarantee is no debt.
    if (owed_at_[traffic_class] <= now)
      spend(owed_at_[traffic_class], qos_.classes[traffic_class].min_rate);
  }

  void walk(StateWalk& walk) {
    walk.instant(port_allowed_at_);
    for (auto* const times : {&allowed_at_, &owed_at_})
      for (Time& time : *times) walk.instant(time);
  }

 private:
  const PortQos& qos_;
  Duration credit_;  // So that waiting behind another's frame costs no rate.
  Time port_allowed_at_;
  std::array<Time, kPriorities> allowed_at_{};
  std::array<Time, kPriorities> owed_at_{};
};

}  // namespace rocelab
