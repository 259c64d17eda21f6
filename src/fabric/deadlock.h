// Finds PFC deadlocks in a running fabric: cycles of paused queues, none of which can ever send.
#pragma once

#include <vector>

#include "fabric/fabric.h"

namespace rocelab {

struct Deadlock {
  std::vector<LinkEnd> cycle;  // Each port is paused by the switch of the next.
  uint32_t priority = 0;       // Of the first.
  Time since;
};

// Between windows only. A cycle of pauses that will clear by itself is no deadlock.
std::vector<Deadlock> find_deadlocks(const Topology& topology, const Fabric& fabric);

}  // namespace rocelab
