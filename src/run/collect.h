// Reads a fabric's counters into Results.
#pragma once

#include <vector>

#include "fabric/fabric.h"
#include "run/results.h"

namespace rocelab {

// Fills in the times, flows, ports, totals and digest. `now` is how far the run got.
Results collect(const Scenario& scenario, const std::vector<FlowSpec>& flows, const Fabric& fabric,
                Ending ending, Time now);

}  // namespace rocelab
