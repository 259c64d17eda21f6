// The parts of making and freeing a large fabric that its threads share.
#include <algorithm>

#include "core/shared_work.h"
#include "fabric/fabric.h"
#include "switch/switch.h"

namespace rocelab {
namespace {

constexpr size_t kFlowsSettledAtOnce = 16'384;

size_t threads_for_nodes(const Topology& topology, size_t shards) {
  return 2 * topology.links().size() > kItemsInATask ? shards : 1;
}

}  // namespace

std::unique_ptr<Node> Fabric::make_node(NodeId id, uint32_t shard) {
  if (scenario_.topology.node(id).is_switch) return std::make_unique<Switch>(id, shards_[shard]);
  return std::make_unique<Nic>(id, shards_[shard], transport_of(id), flows_.connections());
}

// One thread makes all of a shard's nodes. They then lie together, in that thread's own heap, and
// threads that free them do not wait for each other.
void Fabric::make_nodes(const std::vector<uint32_t>& shard_of) {
  nodes_.resize(scenario_.topology.nodes().size());
  const size_t threads = threads_for_nodes(scenario_.topology, shards_.size());
  share_tasks(shards_.size(), threads, [&](size_t shard) {
    try {
      for (NodeId id = 0; id < nodes_.size(); ++id)
        if (shard_of[id] == shard) nodes_[id] = make_node(id, shard_of[id]);
    } catch (const InputError&) {
      // Another shard may have an earlier one.
    }
  });
}

Fabric::~Fabric() {
  try {
    std::vector<std::vector<std::unique_ptr<Node>>> by_shard(shards_.size());
    for (std::unique_ptr<Node>& node : nodes_)
      by_shard[node->shard().shard].push_back(std::move(node));
    share_tasks(by_shard.size(), threads_for_nodes(scenario_.topology, shards_.size()),
                [&](size_t shard) { by_shard[shard].clear(); });
  } catch (const std::exception&) {
    // There was no memory to spare, and this thread frees what is left.
  }
}

void Fabric::add_flows(FlowId first, std::span<const FlowSpec> specs) {
  const size_t threads = shards_.size();
  share_page_faults(std::as_writable_bytes(flows_.connections().subspan(first, specs.size())),
                    threads);
  std::vector<std::pair<FlowSpec, FlowBaseline>> settled;
  for (; !specs.empty(); specs = specs.subspan(settled.size())) {
    settled.resize(std::min(specs.size(), kFlowsSettledAtOnce));
    share_items(settled.size(), threads, [&](size_t index) {
      const FlowSpec spec = routes_.with_nics_settled(specs[index]);
      settled[index] = {spec, baselines_->of_own_path(spec)};
    });
    for (const auto& [spec, baseline] : settled)
      add_settled(first++, spec, baselines_->with_largest(spec, baseline));
  }
}

}  // namespace rocelab
