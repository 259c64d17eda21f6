// A flow size distribution: lines of a size and the share of flows that are no larger.
// Shares end at 100 (per cent) or at 1.
#pragma once

#include "formats/inputs.h"
#include "scenario/workload.h"

namespace rocelab {

SizeDistribution read_size_cdf(const TextFile& file);

}  // namespace rocelab
