// A job repeats a few transfers many times. This runs some of each in full, and gives the rest the
// time that those took, with no packets. It keeps count of how wrong that may make each rank, and
// runs in full whatever would make a step too uncertain.
//
// It serves all the jobs on one network, whose programs must all run in one order of time.
#pragma once

#include "engine/due_tree.h"
#include "workload/graph/job_run.h"
#include "workload/reuse/link_sharing.h"
#include "workload/reuse/transfer_kinds.h"

namespace rocelab {

class TransferReuse final : public JobRun::Middleman {
 public:
  // The share of a step by which reuse may be wrong.
  static constexpr double kTolerance = 0.008;

  explicit TransferReuse(ReusedNetwork& network) : network_(network) {}

  std::vector<std::unique_ptr<Carrier>> make_carriers(JobRun& run) override;
  // For when the run has stopped. It tells the network of those that were under way.
  void stop(Time now);

  bool has_reused() const { return has_reused_; }
  int64_t samples() const { return samples_; }
  // It is the whole tolerance for jobs that have waited on erratic transfers.
  double least_error() const;
  // The worst of any row of a `collective` entry, as a share of its time.
  double error_of_rows() const;
  const std::map<std::string_view, int64_t>& obstacles() const { return obstacles_; }

  // These three are for its carriers. The first returns whether the task is held.
  bool takes(ReusingCarrier& carrier, RankTask& task, Time now);
  void on_carried(RankTask& task, Time at, Time now);
  void on_timer(Time now);

 private:
  using LaneKey = std::tuple<const JobRun*, uint32_t, uint32_t, uint32_t>;

  // transfer_reuse.cpp: which transfers run in full.
  JobTransfer* transfer_for(const JobRun& run, const RankTask& task);
  TransferKind& kind_for(TransferLane& lane, const JobRun& run, const RankTask& task) {
    return kinds_.kind_for(lane, run, task, least_steps_[&run].scaled(kTolerance));
  }
  std::string_view obstacle_to(const JobTransfer& transfer, Time now);
  void run_in_full(JobTransfer& transfer, Time now);
  bool clear_way_for(const JobTransfer& transfer, std::span<JobTransfer* const> neighbours,
                     Time now);
  void start_next(TransferLane& lane, Time now);
  void choose_way(JobTransfer& transfer, std::span<JobTransfer* const> neighbours, Time now);

  // reckoning.cpp: the progress of those that are running.
  void start(JobTransfer& transfer, Time now);
  static void note_busy(JobTransfer& transfer);
  static void reckon(JobTransfer& transfer, Time now);
  void take_share(JobTransfer& transfer, Time now) const;
  void follow_slowdown(JobTransfer& transfer, Time now);
  void plan(JobTransfer& transfer);
  void advance(JobTransfer& transfer, Time now);
  static void take_nvlink(JobTransfer& transfer, double progress, Time now);
  Duration doubt_of(const JobTransfer& transfer, Time at) const;
  void finish(JobTransfer& transfer, JobTransfer::Party& party, Time at);
  void learn_from(JobTransfer& transfer);
  static void count_as_sent(const JobTransfer& transfer, Parallelism parallelism, Time end);
  void close(JobTransfer& transfer, Time now);

  ReusedNetwork& network_;
  ReusingCarrier* timekeeper_ = nullptr;
  std::map<const JobRun*, Duration> least_steps_;
  std::map<LaneKey, TransferLane> lanes_;
  TransferKinds kinds_{network_};
  LinkSharing sharing_;
  std::vector<JobTransfer*> seats_;  // Those that are running.
  std::vector<uint32_t> vacant_;
  DueTree agenda_;  // By seat.
  Time in_full_until_;
  bool has_reused_ = false;
  int64_t samples_ = 0;
  std::map<const Collective*, std::pair<Duration, Duration>> rows_;  // Sums of doubts and times.
  std::map<std::string_view, int64_t> obstacles_;
};

}  // namespace rocelab
