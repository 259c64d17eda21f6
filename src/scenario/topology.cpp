#include "scenario/topology.h"

#include <fmt/format.h>

namespace rocelab {
namespace {

// Returns the id of the first.
NodeId add_numbered(Topology& topology, std::string_view prefix, uint32_t count, bool is_switch) {
  const auto first = static_cast<NodeId>(topology.nodes().size());
  for (uint32_t i = 0; i < count; ++i) topology.add_node(fmt::format("{}{}", prefix, i), is_switch);
  return first;
}

// Hosts, and the switches that they are cabled to. Returns the id of the first switch.
NodeId add_racks(Topology& topology, std::string_view prefix, uint32_t racks, uint32_t hosts_each,
                 const Cable& cable) {
  add_numbered(topology, "h", racks * hosts_each, false);
  const NodeId first = add_numbered(topology, prefix, racks, true);
  for (NodeId host = 0; host < first; ++host) {
    topology.add_link(host, first + host / hosts_each, cable);
  }
  return first;
}

// Each is cabled to every switch from `first_leaf` on.
void add_spines(Topology& topology, NodeId first_leaf, uint32_t spines, const Cable& cable) {
  const NodeId first_spine = add_numbered(topology, "spine", spines, true);
  for (NodeId leaf = first_leaf; leaf < first_spine; ++leaf) {
    for (uint32_t spine = 0; spine < spines; ++spine)
      topology.add_link(leaf, first_spine + spine, cable);
  }
}

}  // namespace

NodeId Topology::add_node(std::string name, bool is_switch) {
  nodes_.push_back({std::move(name), is_switch, {}});
  return static_cast<NodeId>(nodes_.size() - 1);
}

void Topology::add_link(NodeId a, NodeId b, const Cable& cable) {
  const auto plug = [&](NodeId node) {
    nodes_[node].links.push_back(static_cast<LinkId>(links_.size()));
    return LinkEnd{node, static_cast<PortId>(nodes_[node].links.size() - 1)};
  };
  links_.push_back({plug(a), plug(b), cable});
}

std::vector<NodeId> Topology::hosts() const {
  std::vector<NodeId> ids;
  for (NodeId id = 0; id < nodes_.size(); ++id) {
    if (!nodes_[id].is_switch) ids.push_back(id);
  }
  return ids;
}

LinkEnd Topology::far_end(LinkEnd end) const {
  const Link& link = link_at(end);
  return link.a.node == end.node ? link.b : link.a;
}

std::vector<PortId> Topology::ports_between(NodeId from, NodeId to) const {
  std::vector<PortId> ports;
  for (PortId port = 0; port < nodes_[from].links.size(); ++port) {
    if (far_end({from, port}).node == to) ports.push_back(port);
  }
  return ports;
}

std::string Topology::port_name(LinkEnd end) const {
  if (!nodes_[end.node].port_names.empty()) return nodes_[end.node].port_names[end.port];
  return nodes_[end.node].is_switch ? fmt::format("swp{}", end.port + 1)
                                    : fmt::format("eth{}", end.port);
}

std::string Topology::place_name(LinkEnd end) const {
  return fmt::format("{}:{}", nodes_[end.node].name, port_name(end));
}

Topology make_loopback(uint32_t cards, const Cable& cable) {
  Topology topology;
  for (NodeId id = 0; id < 2 * cards; ++id) {
    topology.add_node(
        cards == 1 ? fmt::format("ns{}", id) : fmt::format("card{}-ns{}", id / 2, id % 2), false);
    topology.name_ports(id, {fmt::format("enp3s0f{}s0", id % 2)});
    if (id % 2 == 1) topology.add_link(id - 1, id, cable);
  }
  topology.set_loopback();
  return topology;
}

Topology make_direct(const Cable& cable) {
  Topology topology;
  add_numbered(topology, "h", 2, false);
  topology.add_link(0, 1, cable);
  return topology;
}

Topology make_star(uint32_t hosts, const Cable& cable) {
  Topology topology;
  add_racks(topology, "sw", 1, hosts, cable);
  return topology;
}

Topology make_leaf_spine(uint32_t leaves, uint32_t spines, uint32_t hosts_per_leaf,
                         const Cable& downlink, const Cable& uplink) {
  Topology topology;
  add_spines(topology, add_racks(topology, "leaf", leaves, hosts_per_leaf, downlink), spines,
             uplink);
  return topology;
}

Topology make_rail_optimised(uint32_t servers, uint32_t rails, uint32_t servers_per_leaf,
                             uint32_t spines, const Cable& downlink, const Cable& uplink) {
  Topology topology;
  topology.set_rails(rails);
  add_numbered(topology, "h", servers * rails, false);
  const uint32_t groups = (servers + servers_per_leaf - 1) / servers_per_leaf;
  const NodeId first_leaf = add_numbered(topology, "leaf", groups * rails, true);
  for (NodeId host = 0; host < first_leaf; ++host) {
    topology.add_link(host, first_leaf + host / rails / servers_per_leaf * rails + host % rails,
                      downlink);
  }
  add_spines(topology, first_leaf, spines, uplink);
  return topology;
}

Topology make_fat_tree(uint32_t k, const Cable& downlink, const Cable& uplink) {
  const uint32_t half = k / 2;
  Topology topology;
  const NodeId first_leaf = add_racks(topology, "leaf", k * half, half, downlink);
  const NodeId first_spine = add_numbered(topology, "spine", k * half, true);
  const NodeId first_core = add_numbered(topology, "core", half * half, true);
  for (uint32_t leaf = 0; leaf < k * half; ++leaf) {
    for (uint32_t up = 0; up < half; ++up) {
      topology.add_link(first_leaf + leaf, first_spine + leaf / half * half + up, uplink);
    }
  }
  for (uint32_t spine = 0; spine < k * half; ++spine) {
    for (uint32_t up = 0; up < half; ++up) {
      topology.add_link(first_spine + spine, first_core + spine % half * half + up, uplink);
    }
  }
  return topology;
}

}  // namespace rocelab
