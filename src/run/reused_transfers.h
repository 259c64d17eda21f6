// The fabric, as the reuse of transfers' times sees it. It tells which links a transfer takes, and
// afterwards gives the ports and flows what the transfers without packets would have added.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <unordered_map>

#include "fabric/fabric.h"
#include "results/skipping.h"
#include "run/path_graph.h"
#include "workload/generate.h"
#include "workload/reuse/transfer_reuse.h"

namespace rocelab {

// Whether its transfers' times may be reused.
bool is_reusable(const GraphJob& job, const Scenario& scenario);

class ReusedTransfers final : private ReusedNetwork {
 public:
  // The references must outlive it. Until allow(), every transfer runs in full.
  ReusedTransfers(const Scenario& scenario, const Workload& workload, Fabric& fabric);

  void allow() { is_allowed_ = true; }
  TransferReuse& reuse() { return reuse_; }
  const TransferReuse& reuse() const { return reuse_; }

  // After each window or command.
  void catch_up(Skipping& skipping) {
    if (!over_.empty() || commands_ != fabric_.commands_done()) take_in(skipping);
  }
  void stop(Time now, Skipping& skipping);

 private:
  // The share of one direction of a flow that leaves by a port.
  struct Crossing {
    LinkEnd port;
    double share;
  };
  using Ways = std::array<std::vector<Crossing>, 2>;  // Of its data, and of its ACKs.
  struct Over {
    const TransferKind* kind;
    JobTransfer::Way way;
    double share;
    double crowded;  // The share of its time.
    Skipping::Stretch time;
  };
  // In transfers. Congestion comes with crowding, so the weights count that far more than the rest.
  struct Tally {
    bool is_crowded = false;                          // Even when it is alone.
    std::vector<std::shared_ptr<const Ways>> ways{};  // By entry of its load.
    double reused = 0;
    double weight_reused = 0;
    double weight_run = 0;
  };

  struct Weights {
    double reused = 0;
    double run = 0;

    double factor() const { return run > 0 ? reused / run : 0; }
  };

  uint64_t epoch() const override { return fabric_.commands_done() + changes_; }
  Time next_change() const override { return fabric_.next_command(); }
  Footprint footprint_of(const TransferLoad& load, FlowId first_flow) override;
  void on_over(const JobTransfer& transfer, double share, Time end) override;

  const std::shared_ptr<const Ways>& ways_of(FlowId flow);
  std::vector<Crossing> crossings_of(const FlowSpec& spec, bool is_reply, bool spreads);
  uint32_t number_of(LinkEnd port) const;
  std::string_view obstacle_at(LinkEnd port);
  void find_others();
  // The data's frames, and the ACKs'.
  std::array<FrameCount, 2> frames_of(FlowId flow, const TransferLoad::Messages& messages) const;

  void take_in(Skipping& skipping);
  void learn_from_packets(const TransferKind& kind);
  void draw();
  void settle(Skipping& skipping);
  // Returns their hops.
  int64_t count_frames(FlowId flow, const TransferLoad::Messages& messages, const Ways& ways,
                       double transfers);
  void scale_ports(const std::map<LinkEnd, Weights>& ports);
  void scale_flows(const std::map<FlowId, Weights>& flows);

  const Scenario& scenario_;
  Fabric& fabric_;
  PathFinder finder_;
  bool is_allowed_ = false;
  uint64_t changes_ = 0;
  uint64_t commands_ = 0;
  std::optional<uint64_t> epoch_of_ways_;
  std::unordered_map<FlowId, std::shared_ptr<const Ways>> ways_;
  std::set<FlowId> spreading_;    // Those whose controllers have changed their paths.
  std::vector<FlowId> others_;    // Listed flows of other traffic, that may not be over.
  std::vector<bool> has_others_;  // By port's number.
  bool has_logged_pauses_ = false;
  std::vector<Over> over_;
  std::map<const TransferKind*, size_t> tally_of_kind_;
  std::vector<std::pair<const TransferKind*, Tally>> tallies_;  // Since the last command.
  // These two are as they stood then. The second has CNPs, and packets that were sent again.
  StateWalk settled_{Time(), Time()};
  std::unordered_map<FlowId, std::pair<int64_t, int64_t>> settled_flows_;
  TransferReuse reuse_{*this};
};

}  // namespace rocelab
