// Nodes and the links between them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/units.h"

namespace rocelab {

using NodeId = uint32_t;
using LinkId = uint32_t;
// A node's ports count from 0, in the order of its links.
using PortId = uint32_t;

constexpr int64_t kMostNodes = 250'000;
constexpr int64_t kMostLinks = 1'000'000;
constexpr Rate kSlowestLink = 100_Mbps;
constexpr Rate kFastestLink = 6400_Gbps;
constexpr Duration kShortestDelay = 1_ns;  // The engine needs some lookahead.
constexpr Duration kLongestDelay = 100_ms;

struct Cable {
  Rate speed;
  Duration delay;
  // Whether switches size their headroom for this delay, or for the length in their config.
  bool length_known = true;
  double loss = 0;
};

struct LinkEnd {
  NodeId node = 0;
  PortId port = 0;
};

struct Link {
  LinkEnd a;
  LinkEnd b;
  Cable cable;
};

struct NodeSpec {
  std::string name;
  bool is_switch = false;
  std::vector<LinkId> links;  // By port.
};

class Topology {
 public:
  NodeId add_node(std::string name, bool is_switch);
  void add_link(NodeId a, NodeId b, const Cable& cable);

  const std::vector<NodeSpec>& nodes() const { return nodes_; }
  const std::vector<Link>& links() const { return links_; }
  const NodeSpec& node(NodeId id) const { return nodes_[id]; }
  std::vector<NodeId> hosts() const;

  const Cable& cable_at(LinkEnd end) const { return link_at(end).cable; }
  LinkEnd far_end(LinkEnd end) const;
  // "swp1" on a switch, "eth0" on a host.
  std::string port_name(LinkEnd end) const;
  // "sw0:swp1".
  std::string place_name(LinkEnd end) const;

 private:
  const Link& link_at(LinkEnd end) const { return links_[nodes_[end.node].links[end.port]]; }

  std::vector<NodeSpec> nodes_;
  std::vector<Link> links_;
};

// Hosts are h0, h1, ... and take a switch's first ports.
Topology make_direct(const Cable& cable);
Topology make_star(uint32_t hosts, const Cable& cable);
Topology make_leaf_spine(uint32_t leaves, uint32_t spines, uint32_t hosts_per_leaf,
                         const Cable& downlink, const Cable& uplink);
// Al-Fares et al., SIGCOMM 2008, with switches named leaf, spine and core. `k` is even.
Topology make_fat_tree(uint32_t k, const Cable& downlink, const Cable& uplink);

}  // namespace rocelab
