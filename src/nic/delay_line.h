// Frames that each wait for the same time, and so leave in the order in which they came.
#pragma once

#include <optional>

#include "core/state_walk.h"
#include "engine/ring.h"
#include "scenario/topology.h"
#include "wire/packet.h"

namespace rocelab {

class DelayLine {
 public:
  struct Held {
    Time due;
    PortId port;
    Packet packet;
  };

  void add(const Held& held) { held_.push(held); }
  Time next() const { return held_.empty() ? Time::never() : held_[0].due; }
  std::optional<Held> take(Time now) {
    if (next() > now) return std::nullopt;
    const Held first = held_.front();
    held_.pop();
    return first;
  }
  void for_each(const auto& visit) const {
    for (uint32_t i = 0; i < held_.size(); ++i) visit(held_[i].packet);
  }
  void walk(StateWalk& walk) {
    for (uint32_t i = 0; i < held_.size(); ++i) walk.instant(held_[i].due);
  }

 private:
  Ring<Held> held_;
};

}  // namespace rocelab
