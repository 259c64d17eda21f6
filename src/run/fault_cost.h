// Compares a run that has faults with the same run without them.
#pragma once

#include "results/results.h"
#include "results/skip_error.h"

namespace rocelab {

// The two must have the same flows, as they do if only their faults differ.
FaultCost fault_cost_of(const Results& with, const Results& without);

// The sum of the two runs' errors. Empty if both are exact.
std::optional<SkipError> joint_skip_error(const Skipping& with, const Skipping& without);
// Whether what the faults slow most is slowed by no more than that.
bool drowns_in(const FaultCost& cost, const SkipError& error);

}  // namespace rocelab
