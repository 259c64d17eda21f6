// One look at every flow before a run, which finds all that must be known beforehand.
#pragma once

#include <vector>

#include "core/finding.h"
#include "fabric/partition.h"
#include "workload/generate.h"

namespace rocelab {

// Its figures leave background traffic out.
struct Survey {
  // Throws an InputError for a flow that has no path.
  Survey(const Scenario& scenario, const Workload& workload, const Routes& routes, size_t threads);

  Time first_start = Time::never();
  Time first_of_any = Time::never();  // With background traffic.
  Time soonest_end;                   // Of the last flow, were each alone.
  double total_bytes = 0;
  std::vector<FlowId> largest;  // Some of them, by descending size.
  FlowSample sample;
  std::vector<Finding> findings;  // From the configuration alone.
};

}  // namespace rocelab
