// Turns a scenario's faults, and its links' own loss and MTUs, into commands to the fabric.
#pragma once

#include "fabric/fabric.h"
#include "scenario/scenario.h"

namespace rocelab {

void schedule_faults(const Scenario& scenario, Fabric& fabric);

}  // namespace rocelab
