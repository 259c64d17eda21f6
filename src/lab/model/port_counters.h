// A switch port's counters at one instant.
#pragma once

#include <vector>

#include "fabric/switch/switch.h"

namespace rocelab {

struct PortCounters {
  PortCounters() = default;
  PortCounters(const Switch& node, PortId port, Time now)
      : rows(node.all_counters(port, now)),
        sent(node.wire(port).sent),
        received(node.received(port)),
        events(node.ports()[port].events) {}

  std::vector<QosCounters> rows{kPriorities};
  FrameCount sent;
  FrameCount received;
  PortEvents events;
};

// As they were when each view of them was last cleared.
struct ClearedCounters {
  PortCounters general;
  PortCounters roce;
  PortCounters deadlocks;
};

}  // namespace rocelab
