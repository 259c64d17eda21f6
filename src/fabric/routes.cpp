#include "fabric/routes.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/cycle.h"

namespace rocelab {

std::vector<NodeId> ends_of(const std::vector<FlowSpec>& flows) {
  std::vector<bool> seen;
  std::vector<NodeId> hosts;
  for (const FlowSpec& flow : flows) {
    for (const NodeId host : {flow.source, flow.destination}) {
      if (host >= seen.size()) seen.resize(host + 1);
      if (!seen[host]) hosts.push_back(host);
      seen[host] = true;
    }
  }
  return hosts;
}

Routes::Routes(const Scenario& scenario, const std::vector<NodeId>& hosts)
    : topology_(scenario.topology),
      destinations_(topology_.nodes().size()),
      first_entry_(topology_.nodes().size()),
      roots_{kNoNode},
      column_of_host_(topology_.nodes().size()),
      neighbours_(topology_.nodes().size()) {
  const Topology& topology = topology_;
  for (const StaticRoute& route : scenario.routes)
    static_routes_[route.destination].push_back(&route);
  std::vector<uint32_t> shared_columns(topology.nodes().size());
  for (const NodeId host : hosts) {
    // A host with static routes has a column to itself.
    uint32_t& column =
        static_routes_.contains(host) ? column_of_host_[host] : shared_columns[root_of(host)];
    if (column == 0) {
      column = static_cast<uint32_t>(roots_.size());
      roots_.push_back(root_of(host));
    }
    column_of_host_[host] = column;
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
  std::vector<bool> link_is_down;
  for (const Link& link : topology.links()) link_is_down.push_back(link.cable.down);
  if (const StaticRoute* const looping = fill_table(link_is_down)) {
    throw InputError(
        looping->position,
        fmt::format("the routes to {} make a loop, so its frames would never arrive",
                    topology.node(looping->destination).name),
        "Give the next switch on the way a route too, so that it does not send them back.");
  }
}

const StaticRoute* Routes::fill_table(const std::vector<bool>& link_is_down) {
  for (const NodeId host : topology_.hosts()) {
    const NodeId root = root_of(host);
    Destination& destination = destinations_[host] = {.column = column_of_host_[host]};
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

  const StaticRoute* looping = nullptr;
  for (const auto& [host, routes] : static_routes_) {
    if (destinations_[host].column == 0 || lay_static_routes(host, link_is_down)) continue;
    fill_column(destinations_[host].column, link_is_down);
    looping = routes.front();
  }
  return looping;
}

bool Routes::lay_static_routes(NodeId host, const std::vector<bool>& link_is_down) {
  std::vector<uint32_t> starts;
  for (const StaticRoute* const route : static_routes_.at(host)) {
    std::vector<PortId> ports = route->ports;
    std::erase_if(ports,
                  [&](PortId port) { return link_is_down[topology_.node(route->at).links[port]]; });
    if (!ports.empty())
      table_[first_entry_[route->at] + destinations_[host].column] = entry_for(ports);
    starts.push_back(route->at);
  }
  const auto next_switches = [&](NodeId node) {
    std::vector<uint32_t> next;
    for (const PortId port : next_hops(node, host)) {
      const NodeId peer = topology_.far_end({node, port}).node;
      if (topology_.node(peer).is_switch) next.push_back(peer);
    }
    return next;
  };
  return find_cycle(topology_.nodes().size(), starts, next_switches).empty();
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
