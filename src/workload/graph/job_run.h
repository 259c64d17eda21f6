// One run of a job: a program for each of its servers, and what they add up to. Whoever makes it
// gives the programs their network.
#pragma once

#include <functional>

#include "workload/graph/server_program.h"

namespace rocelab {

class JobRun {
 public:
  // Puts carriers of its own between the programs and the plan's.
  class Middleman {
   public:
    virtual ~Middleman() = default;
    virtual std::vector<std::unique_ptr<Carrier>> make_carriers(JobRun& run) = 0;
  };

  struct Setup {
    FlowId first_flow = 0;
    int64_t steps = 1;
    RankObserver* observer = nullptr;
    Middleman* middleman = nullptr;
  };

  // The references must outlive it.
  JobRun(const GraphJob& job, const CarrierPlan& plan, Nvlinks& nvlinks, const Setup& setup);
  JobRun(const JobRun&) = delete;
  JobRun& operator=(const JobRun&) = delete;

  const GraphJob& job() const { return commons_.job; }
  const CarrierPlan& plan() const { return commons_.plan; }
  std::deque<ServerProgram>& servers() { return servers_; }
  FlowId first_flow() const { return commons_.first_flow; }
  bool spans_servers(uint32_t group) const { return commons_.spans_servers[group]; }
  QueuePairUse& use_of(FlowId flow) { return commons_.flows[flow].use; }
  const QueuePairUse& use_of(FlowId flow) const { return commons_.flows[flow].use; }

  // A middleman can move one server's timer in another's call. The network must then follow it.
  void on_stir(std::function<void(uint32_t server)> follow) { follow_ = std::move(follow); }
  void stir(uint32_t server, Time at) {
    servers_[server].stir(at);
    follow_(server);
  }

  bool is_finished() const;
  // Whether some server will go on, even if no message ever reaches it.
  bool has_plans() const;
  // From 0 to 1.
  double progress() const { return rank_at(0).runner.progress(); }
  Time first_step_end() const { return latest(&ServerProgram::RankState::first_step_end); }
  Time last_end() const { return latest(&ServerProgram::RankState::last_end); }
  JobTimes times() const;
  // An iteration of this row of a `collective` entry. Empty if some rank has not done them all.
  std::optional<Duration> time_of_row(size_t row) const;
  std::vector<OperationWait> waits() const;

 private:
  const ServerProgram::RankState& rank_at(size_t rank) const {
    return servers_[rank / job().ranks_a_server()].ranks()[rank % job().ranks_a_server()];
  }
  Time latest(Time ServerProgram::RankState::*time) const;
  OperationWait wait_of(const RankTask& task) const;

  JobCommons commons_;
  std::deque<ServerProgram> servers_;
  std::function<void(uint32_t)> follow_;
};

}  // namespace rocelab
