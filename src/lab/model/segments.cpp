#include "lab/model/segments.h"

#include <fmt/format.h>

namespace rocelab {

const BridgePort* Segments::bridge_port(LinkEnd port) const {
  return bridging_[port.node].port_called(topology_.port_name(port));
}

std::vector<HostAddress> Segments::addresses_of(NodeId node, const std::string& interface) const {
  std::vector<HostAddress> addresses;
  const auto found = bridging_[node].addresses.find(interface);
  if (found == bridging_[node].addresses.end()) return addresses;
  for (const std::string& text : found->second) {
    if (const std::optional<HostAddress> address = parse_address(text))
      addresses.push_back(*address);
  }
  return addresses;
}

void Segments::forget() {
  known_.clear();
  towards_.clear();
}

std::optional<uint16_t> Segments::carried(LinkEnd port, uint16_t vlan) const {
  const BridgePort* const near = bridge_port(port);
  const BridgePort* const far = bridge_port(topology_.far_end(port));
  if (near == nullptr || far == nullptr || !near->vlans[vlan] || !is_up(port)) return std::nullopt;
  if (near->untagged == vlan) return far->untagged;
  return far->vlans[vlan] && far->untagged != vlan ? std::optional(vlan) : std::nullopt;
}

VlanSpan& Segments::of(NodeId node, uint16_t vlan) {
  if (const auto known = known_.find({node, vlan}); known != known_.end()) return *known->second;
  const auto segment = std::make_shared<VlanSpan>();
  segment->vlan_at[node] = vlan;
  for (std::vector<NodeId> left{node}; !left.empty();) {
    const NodeId at = left.back();
    const uint16_t here = segment->vlan_at[at];
    left.pop_back();
    known_.try_emplace({at, here}, segment);
    if (const auto vni = bridging_[at].vni_of_vlan.find(here);
        vni != bridging_[at].vni_of_vlan.end())
      segment->vnis.insert(vni->second);
    for (const HostAddress gateway : addresses_of(at, fmt::format("vlan{}", here)))
      segment->gateways.push_back(gateway);
    for (PortId port = 0; port < topology_.node(at).links.size(); ++port) {
      const NodeId next = topology_.far_end({at, port}).node;
      const std::optional<uint16_t> there = carried({at, port}, here);
      if (there && segment->vlan_at.try_emplace(next, *there).second) left.push_back(next);
    }
  }
  grow_tree(*segment);
  return *segment;
}

// As the spanning-tree protocol would, from the first switch. Parallel links count as one bond.
void Segments::grow_tree(VlanSpan& segment) const {
  const Directions to_root = search_from(segment.vlan_at.begin()->first, [&](LinkEnd port) {
    const auto far = segment.vlan_at.find(topology_.far_end(port).node);
    return far != segment.vlan_at.end() &&
           carried(port, segment.vlan_at.at(port.node)) == far->second;
  });
  for (const auto& [node, ports] : to_root) {
    for (const PortId port : ports) {
      if (topology_.far_end({node, port}).node == topology_.far_end({node, ports[0]}).node)
        segment.tree.insert(topology_.link_id({node, port}));
    }
  }
}

const Directions& Segments::within(VlanSpan& segment, NodeId last) {
  const auto [known, is_new] = segment.towards.try_emplace(last);
  if (is_new) {
    known->second = search_from(
        last, [&](LinkEnd port) { return segment.tree.contains(topology_.link_id(port)); });
  }
  return known->second;
}

const Directions& Segments::towards(NodeId last) {
  const auto [known, is_new] = towards_.try_emplace(last);
  if (is_new) known->second = search_from(last, [&](LinkEnd port) { return is_up(port); });
  return known->second;
}

Directions Segments::search_from(NodeId last, const std::function<bool(LinkEnd)>& is_usable) const {
  Directions directions;
  std::map<NodeId, size_t> distance{{last, 0}};
  std::vector<NodeId> order{last};
  for (size_t turn = 0; turn < order.size(); ++turn) {
    const NodeId at = order[turn];
    for (PortId port = 0; port < topology_.node(at).links.size(); ++port) {
      const LinkEnd far = topology_.far_end({at, port});
      if (!topology_.node(far.node).is_switch || !is_usable({at, port})) continue;
      const auto [known, is_new] = distance.try_emplace(far.node, distance[at] + 1);
      if (is_new) order.push_back(far.node);
      if (known->second > distance[at]) directions[far.node].push_back(far.port);
    }
  }
  return directions;
}

}  // namespace rocelab
