#include "fabric/routes.h"

#include <algorithm>

namespace rocelab {

Routes::Routes(const Topology& topology, const std::vector<FlowSpec>& flows)
    : topology_(topology),
      destinations_(topology.nodes().size()),
      first_entry_(topology.nodes().size()),
      roots_{kNoNode},
      column_of_root_(topology.nodes().size()),
      neighbours_(topology.nodes().size()) {
  for (const FlowSpec& flow : flows) {
    for (const NodeId root : {root_of(flow.source), root_of(flow.destination)}) {
      if (column_of_root_[root] != 0) continue;
      column_of_root_[root] = static_cast<uint32_t>(roots_.size());
      roots_.push_back(root);
    }
  }
  size_t entries = 0;
  for (NodeId node = 0; node < topology.nodes().size(); ++node) {
    if (!has_row(node)) continue;
    first_entry_[node] = entries;
    entries += roots_.size();
  }
  for (LinkId id = 0; id < topology.links().size(); ++id) {
    const Link& link = topology.links()[id];
    // A search never needs to enter a host that hangs off a switch.
    const auto searched = [&](NodeId node) { return has_row(node) || root_of(node) == node; };
    if (!searched(link.a.node) || !searched(link.b.node)) continue;
    neighbours_[link.a.node].push_back({link.b.node, link.a.port, id});
    neighbours_[link.b.node].push_back({link.a.node, link.b.port, id});
  }
  for (auto& list : neighbours_) std::ranges::stable_sort(list, std::greater(), &Neighbour::node);
  table_.resize(entries);
  recompute(std::vector<bool>(topology.links().size()));
}

void Routes::recompute(const std::vector<bool>& link_is_down) {
  for (const NodeId host : topology_.hosts()) {
    const NodeId root = root_of(host);
    Destination& destination = destinations_[host] = {.column = column_of_root_[root]};
    if (root == host) continue;
    if (link_is_down[topology_.node(host).links[0]]) {
      destination = {};
    } else {
      destination.last_switch = root;
      destination.last_port = topology_.far_end({host, 0}).port;
    }
  }
  std::ranges::fill(table_, 0);
  for (uint32_t column = 1; column < roots_.size(); ++column) fill_column(column, link_is_down);
}

std::optional<PortId> Routes::port_for(NodeId at, const FlowSpec& flow, bool reply) const {
  if (!has_row(at)) return 0;
  const auto ports = next_hops(at, reply ? flow.source : flow.destination);
  if (ports.empty()) return std::nullopt;
  const uint32_t seed = topology_.node(at).is_switch ? at : kHostHashSeed;
  return ports[ecmp_hash(FlowKey::of(flow, reply), seed) % ports.size()];
}

std::vector<LinkEnd> Routes::path(const FlowSpec& flow, bool reply) const {
  const NodeId end = reply ? flow.source : flow.destination;
  NodeId at = reply ? flow.destination : flow.source;
  std::vector<LinkEnd> hops;
  do {
    const std::optional<PortId> port = port_for(at, flow, reply);
    if (!port) return {};
    hops.push_back({at, *port});
    at = topology_.far_end(hops.back()).node;
  } while (topology_.node(at).is_switch);
  if (at != end) hops.clear();
  return hops;
}

bool Routes::has_row(NodeId node) const {
  return topology_.node(node).is_switch || topology_.node(node).links.size() != 1;
}

NodeId Routes::root_of(NodeId host) const {
  if (has_row(host)) return host;
  const NodeId neighbour = topology_.far_end({host, 0}).node;
  return topology_.node(neighbour).is_switch ? neighbour : host;
}

// A breadth-first search outwards from the root. When a node's turn comes, every node one hop
// nearer has its distance, so the node's choices are known.
void Routes::fill_column(uint32_t column, const std::vector<bool>& link_is_down) {
  constexpr uint32_t kUnreached = ~0U;
  const NodeId root = roots_[column];
  const auto forwards = [&](NodeId node) { return node == root || topology_.node(node).is_switch; };
  std::vector<uint32_t> distance(neighbours_.size(), kUnreached);
  std::vector<NodeId> order{root};
  std::vector<PortId> choices;
  distance[root] = 0;
  for (size_t turn = 0; turn < order.size(); ++turn) {
    const NodeId node = order[turn];
    choices.clear();
    for (const Neighbour& next : neighbours_[node]) {
      if (link_is_down[next.link]) continue;
      if (distance[next.node] < distance[node]) {
        if (choices.size() < kMostChoices && forwards(next.node)) choices.push_back(next.port);
      } else if (distance[next.node] == kUnreached && forwards(node)) {
        distance[next.node] = distance[node] + 1;
        order.push_back(next.node);
      }
    }
    if (has_row(node)) table_[first_entry_[node] + column] = entry_for(choices);
  }
}

uint32_t Routes::entry_for(const std::vector<PortId>& ports) {
  const auto entry = static_cast<uint32_t>(port_lists_.size() << kCountBits | ports.size());
  const auto [known, is_new] = known_lists_.try_emplace(ports, entry);
  if (is_new) port_lists_.insert(port_lists_.end(), ports.begin(), ports.end());
  return known->second;
}

}  // namespace rocelab
