// Makes a scenario's random choices, and lists every flow.
#pragma once

#include <vector>

#include "core/error.h"
#include "scenario/scenario.h"

namespace rocelab {

struct Workload {
  std::vector<FlowSpec> flows;  // In the order of the traffic entries.
  std::vector<size_t> entry_ends;
  std::vector<RankPlan> ranks;  // Those of a collective are together.

  // Where the scenario asks for this flow.
  Position position_of(size_t flow, const Scenario& scenario) const;
};

// Throws an InputError for more than kMostFlows.
Workload generate_workload(const Scenario& scenario);

}  // namespace rocelab
