// Which nodes are joined to each other, directly or through others.
#pragma once

#include <numeric>
#include <vector>

#include "scenario/topology.h"

namespace rocelab {

class Islands {
 public:
  explicit Islands(const Topology& topology) : parents_(topology.nodes().size()) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  void join(NodeId a, NodeId b) { parents_[of(a)] = of(b); }

  // The same for all nodes of an island.
  NodeId of(NodeId id) {
    while (parents_[id] != id) id = parents_[id] = parents_[parents_[id]];
    return id;
  }

 private:
  std::vector<NodeId> parents_;
};

}  // namespace rocelab
