#include "fabric/partition.h"

#include <algorithm>
#include <numeric>

#include "core/process.h"
#include "core/shared_work.h"

namespace rocelab {
namespace {

// A run of fewer packet-hops takes a few hundredths of a second.
constexpr double kLeastSharedHops = 1e6;
constexpr size_t kBusyNodesAShard = 24;
constexpr double kIdleLoad = 1e-3;

// The packets that each node will handle.
std::vector<double> estimate_loads(const Scenario& scenario, const FlowSample& sample,
                                   const Routes& routes, size_t threads) {
  std::vector<Path> paths(sample.flows.size());
  share_items(paths.size(), threads,
              [&](size_t index) { paths[index] = routes.path(sample.flows[index], false); });
  std::vector<double> loads(scenario.topology.nodes().size());
  std::vector<double> sending(loads.size());
  const auto stride = static_cast<double>(sample.stride);
  for (const FlowSpec& flow : sample.flows) sending[flow.source] += 1;
  for (size_t index = 0; const FlowSpec& flow : sample.flows) {
    const Duration left = std::clamp(scenario.stop - flow.start, Duration(), 100_s);
    const Bytes most = bytes_sent_in(left, scenario.topology.cable_at({flow.source, 0}).speed);
    const double packets =
        std::min(ratio(flow.size, 1_B) * stride, ratio(most, 1_B) / sending[flow.source]) /
        ratio(scenario.host(flow.source).mtu, 1_B);
    for (const LinkEnd hop : paths[index++]) loads[hop.node] += packets + stride;
    loads[flow.destination] += packets + stride;
  }
  return loads;
}

class Partitioner {
 public:
  Partitioner(const Topology& topology, std::vector<double> loads, size_t shards)
      : topology_(topology),
        loads_(std::move(loads)),
        shard_of_(loads_.size(), kUnplaced),
        totals_(shards) {}

  std::vector<uint32_t> take() {
    place_racks();
    for (std::vector<NodeId> tier = next_tier(); !tier.empty(); tier = next_tier())
      place_tier(tier);
    for (uint32_t& shard : shard_of_) shard = shard == kUnplaced ? 0 : shard;
    even_out();
    return std::move(shard_of_);
  }

 private:
  static constexpr uint32_t kUnplaced = ~0U;

  NodeId rack_of(NodeId host) const {
    return topology_.node(host).links.empty() ? host : topology_.far_end({host, 0}).node;
  }
  uint32_t lightest() const {
    return static_cast<uint32_t>(std::ranges::min_element(totals_) - totals_.begin());
  }
  void place(NodeId id, uint32_t shard) {
    if (shard_of_[id] != kUnplaced) totals_[shard_of_[id]] -= loads_[id];
    shard_of_[id] = shard;
    totals_[shard] += loads_[id];
  }

  // Neighbouring racks usually share a pod, so each shard gets a run of them.
  void place_racks() {
    std::vector<double> rack_loads(loads_.size());
    const std::vector<NodeId> hosts = topology_.hosts();
    for (const NodeId host : hosts) rack_loads[rack_of(host)] += loads_[host] + kIdleLoad;
    const double share = std::accumulate(rack_loads.begin(), rack_loads.end(), 0.0) /
                         static_cast<double>(totals_.size());
    std::vector<uint32_t> shard_of_rack(loads_.size());
    double before = 0;
    for (NodeId rack = 0; rack < loads_.size(); before += rack_loads[rack++]) {
      shard_of_rack[rack] = static_cast<uint32_t>(std::min(
          static_cast<size_t>((before + rack_loads[rack] / 2) / share), totals_.size() - 1));
    }
    for (const NodeId host : hosts) place(host, shard_of_rack[rack_of(host)]);
  }

  std::vector<NodeId> next_tier() const {
    std::vector<NodeId> tier;
    for (NodeId id = 0; id < loads_.size(); ++id) {
      for (PortId port = 0; shard_of_[id] == kUnplaced && port < topology_.node(id).links.size();
           ++port) {
        if (shard_of_[topology_.far_end({id, port}).node] == kUnplaced) continue;
        tier.push_back(id);
        break;
      }
    }
    return tier;
  }

  // A switch goes with nearly all of the load below it, or else wherever there is least to do.
  void place_tier(const std::vector<NodeId>& tier) {
    std::vector<NodeId> free;
    for (const NodeId id : tier) {
      std::vector<double> votes(totals_.size());
      for (PortId port = 0; port < topology_.node(id).links.size(); ++port) {
        const NodeId below = topology_.far_end({id, port}).node;
        if (shard_of_[below] != kUnplaced) votes[shard_of_[below]] += loads_[below] + kIdleLoad;
      }
      const auto most = std::ranges::max_element(votes);
      if (*most * 4 >= std::accumulate(votes.begin(), votes.end(), 0.0) * 3) {
        place(id, static_cast<uint32_t>(most - votes.begin()));
      } else {
        free.push_back(id);
      }
    }
    std::ranges::stable_sort(free, std::greater(), [&](NodeId id) { return loads_[id]; });
    for (const NodeId id : free) place(id, lightest());
  }

  // Parts hosts from their switches only where whole racks leave a shard well behind.
  void even_out() {
    const double mean =
        std::accumulate(totals_.begin(), totals_.end(), 0.0) / static_cast<double>(totals_.size());
    for (const NodeId host : topology_.hosts()) {
      const double own = totals_[shard_of_[host]];
      if (own > 1.05 * mean && loads_[host] > 0 && totals_[lightest()] + loads_[host] < own)
        place(host, lightest());
    }
  }

  const Topology& topology_;
  std::vector<double> loads_;
  std::vector<uint32_t> shard_of_;
  std::vector<double> totals_;
};

// Empty if some link must join two nodes of one side.
std::vector<uint8_t> sides_of(const Topology& topology) {
  constexpr uint8_t kUnplaced = 2;
  std::vector<uint8_t> side_of(topology.nodes().size(), kUnplaced);
  std::vector<NodeId> rest;
  for (NodeId first = 0; first < side_of.size(); ++first) {
    if (side_of[first] != kUnplaced) continue;
    side_of[first] = 0;
    for (rest = {first}; !rest.empty();) {
      const NodeId id = rest.back();
      rest.pop_back();
      for (PortId port = 0; port < topology.node(id).links.size(); ++port) {
        const NodeId peer = topology.far_end({id, port}).node;
        if (side_of[peer] == side_of[id]) return {};
        if (side_of[peer] != kUnplaced) continue;
        side_of[peer] = 1 - side_of[id];
        rest.push_back(peer);
      }
    }
  }
  return side_of;
}

}  // namespace

Lookahead lookahead_of(const Scenario& scenario, std::span<const std::vector<NodeId>> buses) {
  Lookahead lookahead{.into = {Duration::max(), Duration::max()}};
  // Such a run is ended between windows, and two sides would make those too long.
  if (!scenario.outlasts_its_flows()) lookahead.side_of = sides_of(scenario.topology);
  for (const std::vector<NodeId>& hosts : buses) {
    lookahead.into.fill(kBusLatency);
    std::vector<uint8_t>& sides = lookahead.side_of;
    if (sides.empty()) break;
    sides.push_back(1 - sides[hosts[0]]);
    if (std::ranges::any_of(hosts, [&](NodeId id) { return sides[id] == sides.back(); }))
      sides.clear();
  }
  for (const Link& link : scenario.topology.links()) {
    for (const auto& [from, to] : {std::pair(link.a, link.b), {link.b, link.a}}) {
      Duration& least = lookahead.into[lookahead.has_two_sides() ? lookahead.side_of[to.node] : 0];
      least = std::min(least, scenario.flight_time(from));
    }
  }
  return lookahead;
}

std::vector<uint32_t> partition(const Scenario& scenario, const FlowSample& sample,
                                const Routes& routes, size_t shards) {
  const size_t nodes = scenario.topology.nodes().size();
  if (shards == 1) return std::vector<uint32_t>(nodes);
  std::vector<double> loads = estimate_loads(scenario, sample, routes, shards);
  if (shards == 0) {
    const double total = std::accumulate(loads.begin(), loads.end(), 0.0);
    const auto busy = nodes - static_cast<size_t>(std::ranges::count(loads, 0.0));
    // No node can be split, so the busiest sets the pace.
    const auto useful = static_cast<size_t>(total / std::max(std::ranges::max(loads), 1.0) / 2);
    shards =
        total < kLeastSharedHops ? 1 : std::min({usable_cores(), busy / kBusyNodesAShard, useful});
  }
  return Partitioner(scenario.topology, std::move(loads),
                     std::clamp<size_t>(shards, 1, std::min(nodes, kMostShards)))
      .take();
}

}  // namespace rocelab
