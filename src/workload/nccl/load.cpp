#include "workload/nccl/load.h"

#include <set>

namespace rocelab {
namespace {

// Messages take a connection's queue pairs in turn, and each has a clear-to-send.
void add_nccl_messages(const NcclConnections& connections, const NcclHop& hop,
                       const NcclMessages& messages, TransferLoad& load) {
  const NcclSettings& settings = connections.settings();
  const NcclConnection& connection = connections.at(hop);
  const int64_t flows = settings.qps * connection.channels;
  const int64_t pieces = settings.splits_data ? settings.qps : 1;
  int64_t turn = 0;
  for (const auto& [size, count] : {std::pair(messages.full, messages.full_count),
                                    {messages.rest, messages.count - messages.full_count}}) {
    const bool has_trailer = settings.adaptive_routing && size > settings.adaptive_threshold;
    for (int64_t at = 0; at < std::min(flows, count * pieces); ++at) {
      const FlowId flow = connection.first_flow + static_cast<FlowId>((turn + at) % flows);
      const int64_t share = (count * pieces - at + flows - 1) / flows;
      load.messages.push_back({flow, std::max(size / pieces, 1_B), share});
      if (has_trailer && (turn + at + 1) % pieces == 0) load.messages.push_back({flow, 1_B, share});
    }
    turn += count * pieces;
  }
  load.messages.push_back(
      {connection.first_flow + static_cast<FlowId>(flows), kNcclClearToSend, messages.count});
}

}  // namespace

TransferLoad nccl_load_of(const NcclConnections& connections, const RankTask& task) {
  const NcclLayout& layout = connections.layout_of(task.group);
  const Operation& operation = *task.operation;
  const auto server_of = [&](uint32_t rank) {
    return static_cast<uint32_t>(layout.job.placement.server_of(rank));
  };
  TransferLoad load;
  if (operation.kind == Operation::Kind::kSend) {
    const NcclConnections::Pair& pair =
        connections.pairs().at({task.group, task.rank(), task.peer});
    add_nccl_messages(
        connections, *pair.hop,
        nccl_send_messages(operation.size, 1, layout.channels_a_peer, layout.settings), load);
    const bool is_relayed = pair.relay != task.rank();
    load.payloads.push_back(
        {server_of(task.rank()), operation.size, is_relayed ? operation.size : Bytes()});
    if (is_relayed) load.nvlinks.push_back({task.rank(), operation.size});
    return load;
  }
  NcclExchange exchange;
  for (uint32_t node = 0; node < layout.nodes.size(); ++node) {
    plan_nccl_exchange(layout, node, operation, exchange);
    load.payloads.push_back({server_of(layout.ranks[layout.nodes[node].members[0]]),
                             exchange.network, exchange.nvlink});
    std::set<uint32_t> ranks;
    for (const NcclStage& stage : exchange.stages) {
      for (const NcclHop& hop : stage.outputs)
        add_nccl_messages(connections, hop, stage.messages, load);
      if (!exchange.nvlink_load.is_zero() && ranks.insert(stage.rank).second)
        load.nvlinks.push_back({stage.rank, exchange.nvlink_load});
    }
  }
  return load;
}

}  // namespace rocelab
