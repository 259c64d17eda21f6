// What became of a training job or a trace.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/units.h"
#include "results/step_cause.h"
#include "scenario/parallelism.h"
#include "scenario/workload.h"

namespace rocelab {

// Every instant of a rank's step is one of these.
struct TimeSpent {
  Duration compute{};
  ByParallelism<Duration> exposed{};  // It computed nothing, and waited for a transfer.
  Duration bubble{};  // It waited for a pipeline stage that had not begun to send, or was done.
};

// The sends of one group, from one server to another.
struct MessageLeg {
  uint32_t group = 0;
  uint32_t from = 0;
  uint32_t to = 0;

  auto operator<=>(const MessageLeg&) const = default;
};

// The chain of operations, from rank to rank, each of which held up the next until the job's end.
struct CriticalTimes {
  Duration compute{};
  ByParallelism<Duration> communication{};
  std::map<uint32_t, Duration> compute_by_rank{};
  std::map<uint32_t, Duration> network_by_group{};  // Of transfers that left their servers.
  std::map<MessageLeg, Duration> network_by_leg{};  // The part of that which is no collective.
};

// Payload that a job's transfers carried, summed over its ranks.
struct JobBytes {
  ByParallelism<Bytes> operands{};  // The sizes of its sends and collectives.
  ByParallelism<Bytes> network{};
  ByParallelism<Bytes> nvlink{};
};

struct QueuePairUse {
  Bytes posted{};
  Duration busy{};  // While some message was posted, and not yet acknowledged.
};

// All but the first two are for a mean step.
struct JobTimes {
  int64_t steps = 0;  // That every rank finished. With none, nothing below is known.
  Time end{};         // Of the last operation that ended.
  Duration step{};
  Duration doubt{};  // How far out that may be, since transfers' times were reused.
  TimeSpent mean{};
  std::vector<TimeSpent> ranks{};
  CriticalTimes critical{};
  JobBytes bytes{};
  std::vector<QueuePairUse> flows{};  // From the job's first.
};

// An operation that had begun, and had not ended, when the run did.
struct OperationWait {
  uint32_t rank = 0;
  std::string what{};  // Such as "receive 'l3' from rank 2".
  Position position{};
  std::vector<uint32_t> for_ranks{};  // Its peer, or those of its group that have not come to it.
};

struct RankTimeline;

struct JobResult {
  const GraphJob* job = nullptr;
  bool is_finished = false;
  FlowId first_flow = 0;
  std::vector<uint32_t> group_of_flow{};
  JobTimes real{};
  // The same steps, alone on a fabric that never blocks. Empty if the run was interrupted.
  std::optional<JobTimes> ideal{};
  std::vector<OperationWait> waits{};
  bool is_stalled = false;          // It would not finish, however long the run went on.
  std::vector<StepCause> causes{};  // The costliest comes first.
  std::shared_ptr<const RankTimeline> timeline{};  // Null unless a report is wanted.

  // Of a step.
  Duration network_cost() const {
    return ideal ? std::max(real.step - ideal->step, Duration()) : Duration();
  }
};

}  // namespace rocelab
