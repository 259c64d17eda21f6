// Shortest paths by hop count. Only switches forward.
//
// Hosts that hang off one switch by one link share a column of the table, so its size follows
// switches times racks in use, not switches times hosts.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "fabric/ecmp.h"
#include "scenario/topology.h"
#include "scenario/workload.h"

namespace rocelab {

class Routes {
 public:
  // Finds routes to both ends of every flow.
  Routes(const Topology& topology, const std::vector<FlowSpec>& flows);

  void recompute(const std::vector<bool>& link_is_down);

  // The equally good ports, by descending id of the next node. Empty if there is no way.
  // `at` is a switch, or a host with several links.
  std::span<const PortId> next_hops(NodeId at, NodeId destination) const {
    const Destination& to = destinations_[destination];
    if (to.last_switch == at) return {&to.last_port, 1};
    const uint32_t entry = table_[first_entry_[at] + to.column];
    return {port_lists_.data() + (entry >> kCountBits), entry & kMostChoices};
  }

  // The port by which any node sends this direction of a flow.
  std::optional<PortId> port_for(NodeId at, const FlowSpec& flow, bool reply) const;

  // Each port that sends this direction of the flow, in order. Empty if it does not get there.
  std::vector<LinkEnd> path(const FlowSpec& flow, bool reply) const;

 private:
  static constexpr uint32_t kCountBits = 10;
  static constexpr uint32_t kMostChoices = (1U << kCountBits) - 1;
  static constexpr NodeId kNoNode = ~0U;

  struct Destination {
    uint32_t column = 0;  // Column 0 is empty everywhere.
    NodeId last_switch = kNoNode;
    PortId last_port = 0;
  };

  struct Neighbour {
    NodeId node;
    PortId port;
    LinkId link;
  };

  bool has_row(NodeId node) const;
  // The switch that the host hangs off, or else the host itself.
  NodeId root_of(NodeId host) const;
  void fill_column(uint32_t column, const std::vector<bool>& link_is_down);
  uint32_t entry_for(const std::vector<PortId>& ports);

  const Topology& topology_;
  std::vector<Destination> destinations_;
  std::vector<size_t> first_entry_;
  std::vector<uint32_t> table_;  // An offset in port_lists_, above a count.
  std::vector<PortId> port_lists_;

  std::vector<NodeId> roots_;  // By column.
  std::vector<uint32_t> column_of_root_;
  std::vector<std::vector<Neighbour>> neighbours_;
  std::map<std::vector<PortId>, uint32_t> known_lists_;
};

}  // namespace rocelab
