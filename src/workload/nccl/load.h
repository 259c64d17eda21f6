// Works out a transfer's messages, without running it.
#pragma once

#include "workload/graph/transfer_load.h"
#include "workload/nccl/connections.h"

namespace rocelab {

// The task is a send between servers, or any member's part in a collective that spans several.
TransferLoad nccl_load_of(const NcclConnections& connections, const RankTask& task);

}  // namespace rocelab
