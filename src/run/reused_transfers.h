// The fabric, as the reuse of transfers' times sees it: which links a transfer takes, and what
// keeps one's time from standing for another's.
#pragma once

#include <optional>

#include "run/reused_counts.h"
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
  uint64_t epoch() const override { return fabric_.commands_done() + changes_; }
  Time next_change() const override { return fabric_.next_command(); }
  Footprint footprint_of(const TransferLoad& load, FlowId first_flow) override;
  void on_over(const JobTransfer& transfer, double share, Time end) override;

  uint32_t number_of(LinkEnd port) const;
  std::string_view obstacle_at(LinkEnd port);
  void follow_epoch();
  void find_others();
  void take_in(Skipping& skipping);
  void learn_from_packets(const TransferKind& kind);

  const Scenario& scenario_;
  Fabric& fabric_;
  FlowWays ways_{fabric_};
  ReusedCounts counts_{fabric_, ways_};
  bool is_allowed_ = false;
  uint64_t changes_ = 0;
  uint64_t commands_ = 0;
  Time last_command_ = Time::never();
  bool has_ended_since_command_ = true;
  std::optional<uint64_t> epoch_of_ways_;
  std::vector<FlowId> others_;    // Listed flows of other traffic, that may not be over.
  std::vector<bool> has_others_;  // By port's number.
  bool has_logged_pauses_ = false;
  std::vector<EndedTransfer> over_;
  TransferReuse reuse_{*this};
};

}  // namespace rocelab
