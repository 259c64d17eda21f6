// A job within a run: on the fabric, and then again on simpler ones, to say what the fabric cost.
#pragma once

#include <functional>
#include <optional>

#include "fabric/fabric.h"
#include "results/results.h"
#include "run/job_replays.h"
#include "run/rank_recorder.h"
#include "workload/reuse/ideal_reuse.h"

namespace rocelab {

class RunningJob {
 public:
  // The fabric must have the job's flows already. The references must outlive it. `reuse` is
  // the fabric's, or null.
  RunningJob(const PlannedJob& planned, const Scenario& scenario, Fabric& fabric, Nvlinks& nvlinks,
             TransferReuse* reuse);

  // Before the run.
  void record_timeline();
  // For when the fabric has stopped. It returns false if `goes_on` says no.
  bool run_on_ideal_fabric(Time limit, const std::function<bool()>& goes_on);

  bool is_on_fabric() const { return !own_fabric_; }
  bool has_ideal_events() const { return own_fabric_ && own_fabric_->has_events(); }
  const JobRun& run() const { return run_; }
  // Null unless it reuses times on an ideal network of its own.
  const TransferReuse* own_reuse() const { return own_reuse_ ? &own_reuse_->reuse() : nullptr; }
  void add_to(Results& results) const;
  // Gives its result its causes, once the results have their ports.
  void explain(const Workload& workload, Results& results) const;

 private:
  TransferReuse* choose_reuse(TransferReuse* of_fabric);
  void attach(Fabric& fabric);
  bool has_any_port_queued() const;
  bool has_stalled(const Results& results) const;

  const PlannedJob& planned_;
  const Scenario& scenario_;
  const Fabric& fabric_;
  Nvlinks own_nvlinks_;
  RankRecorder recorder_;
  std::optional<IdealReuse> own_reuse_;
  TransferReuse* reuse_;  // It is null unless its transfers' times may be reused.
  JobRun run_;
  std::optional<IdealFabric> own_fabric_;  // If the job asks for an ideal network.
  std::optional<JobReplays> replays_;      // Once they have all run.
};

}  // namespace rocelab
