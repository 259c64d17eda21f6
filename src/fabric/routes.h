// Shortest paths by hop count, with static routes laid over them. Only switches forward.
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
#include "scenario/scenario.h"

namespace rocelab {

class Routes {
 public:
  // Finds routes to these hosts. Throws an InputError if the static ones make a loop.
  Routes(const Scenario& scenario, const std::vector<NodeId>& hosts);

  // A static route over a link that is down is withdrawn. If what is left of those to a host would
  // loop, they all are, since frames here have no time to live.
  void recompute(const std::vector<bool>& link_is_down) { fill_table(link_is_down); }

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
  // Returns a static route that had to be withdrawn because of a loop, if any.
  const StaticRoute* fill_table(const std::vector<bool>& link_is_down);
  // Returns false if they make a loop.
  bool lay_static_routes(NodeId host, const std::vector<bool>& link_is_down);
  void fill_column(uint32_t column, const std::vector<bool>& link_is_down);
  uint32_t entry_for(const std::vector<PortId>& ports);

  const Topology& topology_;
  std::vector<Destination> destinations_;
  std::vector<size_t> first_entry_;
  std::vector<uint32_t> table_;  // An offset in port_lists_, above a count.
  std::vector<PortId> port_lists_;

  std::vector<NodeId> roots_;  // By column.
  std::vector<uint32_t> column_of_host_;
  std::map<NodeId, std::vector<const StaticRoute*>> static_routes_;  // By destination.
  std::vector<std::vector<Neighbour>> neighbours_;
  std::map<std::vector<PortId>, uint32_t> known_lists_;
};

// The hosts at either end of any of them.
std::vector<NodeId> ends_of(const std::vector<FlowSpec>& flows);

}  // namespace rocelab
