// All that a run skips: leaps of the whole fabric, and transfers whose times are reused.
#pragma once

#include <optional>

#include "results/results.h"
#include "run/reused_transfers.h"
#include "skip/leaps.h"

namespace rocelab {

class Skipper {
 public:
  // The references must outlive it. It skips nothing until allow().
  Skipper(const Scenario& scenario, const Workload& workload, Fabric& fabric);

  void allow();
  // Null unless some job's transfers may be reused.
  TransferReuse* reuse() { return reused_ ? &reused_->reuse() : nullptr; }

  // A window must end there.
  Time next_stop() const { return leaps_ ? leaps_->next_stop() : Time::never(); }
  bool has_moved_windows() const { return leaps_ && leaps_->has_stopped(); }
  // After each window or command. The run must go on from `limit` at the latest.
  void look(Time limit) {
    if (reused_) reused_->catch_up(skipping_);
    if (leaps_) leaps_->look_if_due(limit, skipping_);
  }
  // Once, before the flows and ports are read.
  void stop(Time now);
  // `results` has its flows, jobs and end. `on_ideal` are of the jobs that have ideal networks.
  void add_to(Results& results, std::vector<const TransferReuse*> on_ideal) const;

 private:
  const Scenario& scenario_;
  Fabric& fabric_;
  std::optional<ReusedTransfers> reused_;
  std::optional<Leaps> leaps_;
  std::string_view obstacle_;
  Skipping skipping_;
};

}  // namespace rocelab
