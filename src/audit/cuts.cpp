#include "audit/cuts.h"

#include <algorithm>
#include <deque>
#include <map>

#include "audit/islands.h"

namespace rocelab {
namespace {

std::vector<bool> links_dead_for_good(const Scenario& scenario) {
  const Topology& topology = scenario.topology;
  std::vector<bool> dead;
  for (const Link& link : topology.links()) dead.push_back(link.cable.down);
  for (const Fault& fault : scenario.faults) {
    if (!fault.down || fault.until != Time::never() || fault.at >= scenario.stop) continue;
    for (const LinkId link : scenario.links_of(fault)) dead[link] = true;
  }
  return dead;
}

// A plane is a set of switches that reach each other, or a link between two hosts. Hosts do not
// forward, so two are joined only if they share one.
using Planes = std::set<size_t>;

// By node. Only hosts have any.
std::vector<Planes> planes_of_hosts(const Topology& topology, const std::vector<bool>& dead) {
  Islands islands(topology);
  const size_t nodes = topology.nodes().size();
  for (LinkId id = 0; id < dead.size(); ++id) {
    const Link& link = topology.links()[id];
    if (!dead[id] && topology.node(link.a.node).is_switch && topology.node(link.b.node).is_switch)
      islands.join(link.a.node, link.b.node);
  }
  std::vector<Planes> planes(nodes);
  for (const NodeId host : topology.hosts()) {
    for (PortId port = 0; port < topology.node(host).links.size(); ++port) {
      const LinkId link = topology.link_id({host, port});
      const NodeId peer = topology.far_end({host, port}).node;
      if (!dead[link])
        planes[host].insert(topology.node(peer).is_switch ? islands.of(peer) : nodes + link);
    }
  }
  return planes;
}

// A search in which live links cost nothing.
LinkEnd first_dead_port(const Topology& topology, const std::vector<bool>& dead, NodeId from,
                        NodeId to) {
  std::vector<bool> is_reached(topology.nodes().size());
  std::deque<std::pair<NodeId, std::optional<LinkEnd>>> queue{{from, std::nullopt}};
  while (queue.front().first != to) {
    const auto [node, first_dead] = queue.front();
    queue.pop_front();
    if (is_reached[node] || (node != from && !topology.node(node).is_switch)) continue;
    is_reached[node] = true;
    for (PortId port = 0; port < topology.node(node).links.size(); ++port) {
      const LinkEnd end{node, port};
      if (dead[topology.link_id(end)]) {
        queue.emplace_back(topology.far_end(end).node, first_dead.value_or(end));
      } else {
        queue.emplace_front(topology.far_end(end).node, first_dead);
      }
    }
  }
  return *queue.front().second;
}

class CutFinder {
 public:
  CutFinder(const Topology& topology, const std::vector<bool>& dead)
      : cabled_(planes_of_hosts(topology, std::vector<bool>(dead.size()))),
        live_(planes_of_hosts(topology, dead)) {}

  std::optional<std::pair<NodeId, NodeId>> parted_pair(const Demand& demand) const {
    Samples senders;
    Samples receivers;
    for (const Demand::Sender& sender : demand.senders) sample(sender.host, senders);
    for (const Rack& rack : demand.racks) {
      for (const NodeId host : rack.hosts) sample(host, receivers);
    }
    for (const auto& [plane, hosts] : senders) {
      for (const NodeId from : hosts) {
        for (const NodeId to : receivers[plane]) {
          if (from != to && !are_joined(from, to)) return std::pair(from, to);
        }
      }
    }
    return std::nullopt;
  }

 private:
  // By cabled plane.
  using Samples = std::map<size_t, std::vector<NodeId>>;

  // Hosts on the same live planes fare alike. Two are kept, since none sends to itself.
  void sample(NodeId host, Samples& samples) const {
    for (const size_t plane : cabled_[host]) {
      std::vector<NodeId>& kept = samples[plane];
      const auto is_alike = [&](NodeId other) { return live_[other] == live_[host]; };
      if (std::ranges::count(kept, host) == 0 && std::ranges::count_if(kept, is_alike) < 2)
        kept.push_back(host);
    }
  }

  bool are_joined(NodeId a, NodeId b) const {
    return std::ranges::any_of(live_[a], [&](size_t plane) { return live_[b].contains(plane); });
  }

  std::vector<Planes> cabled_;
  std::vector<Planes> live_;
};

}  // namespace

std::optional<Cut> find_cut(const Scenario& scenario, const std::vector<Demand>& demands) {
  const std::vector<bool> dead = links_dead_for_good(scenario);
  if (std::ranges::count(dead, true) == 0) return std::nullopt;
  const CutFinder finder(scenario.topology, dead);
  for (const Demand& demand : demands) {
    if (const auto pair = finder.parted_pair(demand)) {
      return Cut{pair->first, pair->second,
                 first_dead_port(scenario.topology, dead, pair->first, pair->second)};
    }
  }
  return std::nullopt;
}

}  // namespace rocelab
