// Nodes by name, range or list: "h0", "h1-16", "h1-h16", "h1,h5-7", [h1, h2], "gpu-*", "all".
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/value.h"
#include "scenario/topology.h"

namespace rocelab {

class NodeNames {
 public:
  // All the lists that it is asked for may come to `most_named` nodes.
  explicit NodeNames(const Topology& topology, size_t most_named = SIZE_MAX);

  NodeId node(std::string_view name, const Position& at) const;
  // In the order written.
  std::vector<NodeId> nodes(std::string_view text, const Position& at) const;
  // The same, each at most once, with no switch among them. "all" is every host.
  std::vector<NodeId> hosts(const Value& value) const;
  // "sw0:swp1", or a node that has one port.
  LinkEnd port(const Value& value) const;

 private:
  void add_range(std::string_view range, const Position& at, std::vector<NodeId>& ids) const;
  void count(size_t named, const Position& at) const;

  const Topology& topology_;
  size_t most_named_;
  mutable size_t named_ = 0;
  std::unordered_map<std::string_view, NodeId> ids_;
};

// A sentence that lists them.
std::string cabled_ports(const Topology& topology, NodeId id);
// `*` in the pattern is any text.
bool name_matches(std::string_view pattern, const std::string& name);

}  // namespace rocelab
