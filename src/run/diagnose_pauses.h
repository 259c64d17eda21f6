// What PFC did in a run: deadlocks, victims, overflows, and why there was no pause.
#pragma once

#include <vector>

#include "fabric/routes.h"
#include "run/results.h"
#include "scenario/scenario.h"

namespace rocelab {

std::vector<Finding> diagnose_pauses(const Scenario& scenario, const Routes& routes,
                                     const Results& results);

}  // namespace rocelab
