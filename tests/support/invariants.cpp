#include "support/invariants.h"

#include <fmt/format.h>

namespace rocelab {
namespace {

using Broken = std::vector<std::string>;

// Every byte that a port sent was lost on the link, is still on it, or arrived.
void check_links(const Topology& topology, const Fabric& fabric, Broken& broken) {
  std::map<std::pair<NodeId, PortId>, Bytes> in_flight;
  fabric.for_each_on_a_link([&](LinkEnd to, const Packet& frame) {
    in_flight[{to.node, to.port}] += frame.size();
  });
  for (const Link& link : topology.links()) {
    for (const LinkEnd from : {link.a, link.b}) {
      const LinkEnd to = topology.far_end(from);
      const Node& sender = fabric.node(from.node);
      const Bytes accounted = sender.ports()[from.port].events.lost_on_link.bytes +
                              fabric.node(to.node).received(to.port).bytes +
                              in_flight[{to.node, to.port}];
      if (accounted != sender.wire(from.port).sent.bytes) {
        broken.push_back(fmt::format("bytes are not conserved from {}", topology.place_name(from)));
      }
    }
  }
}

// Every byte that a switch took in was dropped, is still queued, or left.
void check_switches(const Topology& topology, const Fabric& fabric, Broken& broken) {
  for (const NodeId each : fabric.switches()) {
    const SwitchView view = fabric.switch_at(each);
    const Node* const node = &view.node();
    Bytes balance;
    Bytes queued;
    for (PortId id = 0; id < node->ports().size(); ++id) {
      const PortEvents& events = node->ports()[id].events;
      balance += node->received(id).bytes - events.pfc_received.bytes - events.buffer_drops.bytes -
                 events.no_route_drops.bytes;
      balance -= node->wire(id).sent.bytes - events.pfc_sent.bytes - events.appended;
      queued += view.queued_at(id);
    }
    const std::string& name = topology.node(node->id()).name;
    if (balance != queued) broken.push_back(fmt::format("bytes are not conserved in {}", name));
    if (queued.is_zero() != view.is_empty()) {
      broken.push_back(fmt::format("the accounts of {} disagree with its queues", name));
    }
  }
}

void check_flows(const Scenario& scenario, const Results& results, Broken& broken) {
  for (size_t id = 0; id < results.flows.size(); ++id) {
    const FlowResult& flow = results.flows[id];
    if (flow.has_slowdown() ? flow.delivered != flow.spec.size : flow.delivered > flow.spec.size) {
      broken.push_back(fmt::format("flow {} delivered {} bytes", id, flow.delivered.count()));
    }
    // ns-3's formula is no bound.
    if (flow.finished() && flow.lifetime() < flow.ideal &&
        scenario.host(flow.spec.source).nic.baseline == Baseline::kPath)
      broken.push_back(fmt::format("flow {} beat its ideal time", id));
  }
}

// When the last flow is over, the fabric drains completely.
void check_drained(const Fabric& fabric, Broken& broken) {
  if (records_in_use(fabric) > 0) broken.emplace_back("telemetry records leaked");
  for (const NodeId id : fabric.switches()) {
    if (!fabric.switch_at(id).is_empty()) broken.emplace_back("a buffer did not return to zero");
  }
}

}  // namespace

size_t records_in_use(const Fabric& fabric) {
  size_t count = fabric.records().lent();
  for (const ShardContext& shard : fabric.shards()) count -= shard.records.spare();
  return count;
}

std::vector<std::string> broken_invariants(const Scenario& scenario, const Fabric& fabric,
                                           const Results& results) {
  Broken broken;
  // A steady leap scales each count by itself, so they add up only nearly.
  if (!results.skipping.is_approximate()) {
    check_links(scenario.topology, fabric, broken);
    check_switches(scenario.topology, fabric, broken);
  }
  check_flows(scenario, results, broken);
  if (results.totals.finished_flows == std::ssize(results.flows) && !fabric.has_events())
    check_drained(fabric, broken);
  return broken;
}

}  // namespace rocelab
