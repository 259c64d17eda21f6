// Gives ports and flows what the transfers without packets would have added. Frames and bytes
// follow from the messages. Marks, pauses and queues are scaled from the transfers that ran in
// full.
#pragma once

#include <map>

#include "results/skipping.h"
#include "run/flow_ways.h"
#include "workload/reuse/transfer.h"

namespace rocelab {

struct EndedTransfer {
  const TransferKind* kind;
  JobTransfer::Way way;
  double share;    // Of it, that was done.
  double crowded;  // The share of its time.
  Skipping::Stretch time;
};

// All its calls come between windows.
class ReusedCounts {
 public:
  ReusedCounts(Fabric& fabric, FlowWays& ways) : fabric_(fabric), ways_(ways) {}

  void add(const EndedTransfer& ended);
  // Adds their payload to the report's curves.
  void draw(std::span<const EndedTransfer> some);
  // For the transfers since the last call, which must have had one network.
  void scale_congestion();
  // It is for the end, since telemetry and controllers read these counts. It returns the hops.
  int64_t count_traffic();

 private:
  // Congestion comes with crowding, so they count that far more than the rest.
  struct Weights {
    double reused = 0;
    double run = 0;

    double factor() const { return run > 0 ? reused / run : 0; }
  };
  // In transfers.
  struct Tally {
    const TransferKind* kind;
    bool is_crowded;                                            // Even when it is alone.
    std::vector<std::shared_ptr<const FlowWays::Ways>> ways{};  // By entry of its load.
    double reused = 0;
    Weights weights{};
  };

  int64_t count_frames(FlowId flow, const TransferLoad::Messages& messages,
                       const FlowWays::Ways& ways, double transfers);
  void scale_ports(const std::map<LinkEnd, Weights>& ports);
  void scale_flows(const std::map<FlowId, Weights>& flows);

  Fabric& fabric_;
  FlowWays& ways_;
  std::vector<Tally> tallies_;
  size_t scaled_ = 0;  // So many of those are of earlier networks.
  std::map<const TransferKind*, size_t> tally_of_kind_;
  // These two are as they stood then. The second has CNPs, and packets that were sent again.
  StateWalk settled_{Time(), Time()};
  std::unordered_map<FlowId, std::pair<int64_t, int64_t>> settled_flows_;
};

}  // namespace rocelab
