// The ports that flows' frames leave by, as the routes now stand, and the frames that messages
// make.
#pragma once

#include <memory>
#include <set>
#include <unordered_map>

#include "fabric/fabric.h"
#include "run/path_graph.h"
#include "workload/graph/transfer_load.h"

namespace rocelab {

class FlowWays {
 public:
  // The share of one direction of a flow that leaves by a port.
  struct Crossing {
    LinkEnd port;
    double share;
  };
  using Ways = std::array<std::vector<Crossing>, 2>;  // Of its data, and of its ACKs.

  explicit FlowWays(const Fabric& fabric) : fabric_(fabric), finder_(fabric.scenario()) {}

  const std::shared_ptr<const Ways>& ways_of(FlowId flow);
  // Empty if it has no path.
  std::vector<Crossing> crossings_of(const FlowSpec& spec, bool is_reply, bool spreads);
  // The data's frames, and the ACKs'.
  std::array<FrameCount, 2> frames_of(FlowId flow, const TransferLoad::Messages& messages) const;

  // For when the routes may have changed.
  void forget() { ways_.clear(); }
  // Its controller changes its path. This returns whether that is news.
  bool note_spreading(FlowId flow) { return spreading_.insert(flow).second; }

 private:
  const Fabric& fabric_;
  PathFinder finder_;
  std::unordered_map<FlowId, std::shared_ptr<const Ways>> ways_;
  std::set<FlowId> spreading_;
};

}  // namespace rocelab
