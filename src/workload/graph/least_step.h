#pragma once

#include "scenario/graph_job.h"

namespace rocelab {

// What a step would take if transfers took no time, or less: the compute of its busiest rank.
Duration least_step_of(const GraphJob& job);

}  // namespace rocelab
