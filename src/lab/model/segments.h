// Which switches share a VLAN, and the tree over which they bridge it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "fabric/fabric.h"
#include "formats/nvue/bridge.h"

namespace rocelab {

// For each switch that can get there, its equally good ports.
using Directions = std::map<NodeId, std::vector<PortId>>;

struct VlanSpan {
  std::map<NodeId, uint16_t> vlan_at;  // An untagged link may join two numbers.
  std::set<LinkId> tree;
  std::set<std::string> vnis;
  std::vector<HostAddress> gateways;
  std::map<NodeId, Directions> towards;
};

class Segments {
 public:
  // `bridging` is by node.
  Segments(const Topology& topology, const Fabric& fabric, const std::vector<Bridging>& bridging)
      : topology_(topology), fabric_(fabric), bridging_(bridging) {}

  // Null for a routed port.
  const BridgePort* bridge_port(LinkEnd port) const;
  std::vector<HostAddress> addresses_of(NodeId node, const std::string& interface) const;
  bool is_up(LinkEnd port) const {
    return !fabric_.node(port.node).ports()[port.port].impairment.down;
  }

  // These last until forget().
  VlanSpan& of(NodeId node, uint16_t vlan);
  const Directions& within(VlanSpan& segment, NodeId last);
  // Over every link that is up.
  const Directions& towards(NodeId last);
  void forget();

 private:
  // The VLAN in which the peer receives what the port sends in this one.
  std::optional<uint16_t> carried(LinkEnd port, uint16_t vlan) const;
  Directions search_from(NodeId last, const std::function<bool(LinkEnd)>& is_usable) const;
  void grow_tree(VlanSpan& segment) const;

  const Topology& topology_;
  const Fabric& fabric_;
  const std::vector<Bridging>& bridging_;
  std::map<std::pair<NodeId, uint16_t>, std::shared_ptr<VlanSpan>> known_;
  std::map<NodeId, Directions> towards_;
};

}  // namespace rocelab
