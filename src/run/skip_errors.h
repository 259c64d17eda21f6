// Turns the doubts that skipping has gathered into errors of a run's results.
#pragma once

#include "results/results.h"
#include "skip/steady_search.h"
#include "workload/reuse/transfer_reuse.h"

namespace rocelab {

// `results` has its flows, jobs and end. There is a reuse for each network that jobs ran on.
void add_skip_errors(const SteadyDoubts& leaps, std::span<const TransferReuse* const> reuses,
                     Results& results);

}  // namespace rocelab
