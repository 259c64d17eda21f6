// A job on one server: it runs the graphs of the server's ranks, and gives their transfers to a
// carrier. It learns of other servers only by the messages that reach it.
#pragma once

#include <deque>
#include <queue>
#include <vector>

#include "workload/graph/carrier.h"
#include "workload/graph/meetings.h"
#include "workload/graph/rank_runner.h"
#include "workload/graph/time_ledger.h"

namespace rocelab {

// What the servers of one run of a job have in common. Each writes only its own flows' entries.
struct JobCommons {
  struct Flow {
    QueuePairUse use{};
    int64_t unacknowledged = 0;
    Time busy_since{};
  };

  const GraphJob& job;
  const CarrierPlan& plan;
  FlowId first_flow;
  int64_t steps;
  RankObserver* observer;
  std::deque<Meetings> meetings{};    // By group.
  std::vector<bool> spans_servers{};  // Likewise.
  std::vector<Flow> flows{};
};

class ServerProgram final : public Application, public CarrierHost, private Verbs {
 public:
  struct RowTimes {
    Time first_start = Time::never();
    Time last_end{};
    Duration total{};
    int64_t count = 0;
  };
  struct RankState {
    RankRunner runner;
    TimeLedger ledger;
    Nvlink* nvlink;
    CriticalPath path{};  // Up to `last_end`.
    Time last_end{};
    std::vector<RowTimes> rows{};
    Time first_step_end{};
    // These four are as they stood at the end of its last whole step.
    Time step_end{};
    TimeSpent spent{};
    CriticalPath step_path{};
    Duration step_doubt{};
    bool is_stirred = true;  // Something of it may be ready.
  };

  // `nvlinks` has one for each of its ranks.
  ServerProgram(JobCommons& commons, uint32_t first_rank, std::span<Nvlink* const> nvlinks);
  // `sent` are the flows of the job that this server sends.
  void use(std::unique_ptr<Carrier> carrier, std::vector<FlowId> sent);

  void on_completion(Verbs& verbs, const Completion& done, Time now) override;
  void on_receive(Verbs& verbs, const Completion& done, Time now) override;
  void on_timer(Verbs& verbs, Time now) override { carry_on(verbs, now); }
  Time timer() const override { return timer_; }

  // Another server's call has given it something to do then.
  void stir(Time at) { timer_ = std::min(timer_, at); }

  void finish(RankTask& task, Time at) override { ending_.push({at, order_++, &task}); }
  Nvlink& nvlink_of(uint32_t rank) override { return *ranks_[rank - first_rank_].nvlink; }
  JobBytes& bytes() override { return bytes_; }

  const std::deque<RankState>& ranks() const { return ranks_; }
  // As they stood when all its ranks had last finished a step.
  const JobBytes& bytes_of_steps() const { return bytes_of_steps_; }
  int64_t steps_done() const { return steps_done_; }

 private:
  struct Ending {
    Time at;
    uint64_t order;
    RankTask* task;

    bool operator>(const Ending& other) const {
      return std::pair(at, order) > std::pair(other.at, other.order);
    }
  };

  void post(FlowId flow, const WorkRequest& request, Time now) override;
  void carry_on(Verbs& verbs, Time now);
  void begin(RankState& rank, RankTask& task, Time now);
  void end(RankTask& task, Time now);
  void extend_path(RankState& rank, const RankTask& task, Time now) const;
  void note_step(Time now);

  JobCommons& commons_;
  uint32_t first_rank_;
  std::deque<RankState> ranks_;
  std::unique_ptr<Carrier> carrier_;
  std::vector<FlowId> sent_;
  Verbs* nic_ = nullptr;  // Of the call that is under way.
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> ending_;
  uint64_t order_ = 0;
  Time timer_;
  bool is_stirred_ = true;
  bool has_stepped_ = true;
  int64_t steps_done_ = 0;
  JobBytes bytes_;
  JobBytes bytes_of_steps_;
};

}  // namespace rocelab
