// An operation that one rank has begun.
#pragma once

#include <optional>

#include "scenario/graph_job.h"
#include "workload/graph/critical_path.h"

namespace rocelab {

// When a rank came to an operation, and by what path.
struct RankArrival {
  Time at{};
  uint32_t rank = 0;
  CriticalPath path{};
  Duration doubt{};  // How much later that might have been, had no transfer's time been reused.
};

struct GraphPass;
struct JobTransfer;

struct RankTask {
  const OperationGraph* graph = nullptr;
  const Operation* operation = nullptr;
  uint32_t group = 0;  // Among the job's. Compute has none, unless it has a skew.
  uint32_t member = 0;
  uint32_t peer = 0;     // The rank at the other end of a send or receive, or Operation::kAnyPeer.
  int64_t sequence = 0;  // Of a collective, among those of its group.
  RankArrival own{};
  // The other side's, if it could have held this one up. A carrier sets it for a send or receive.
  std::optional<RankArrival> partner{};

  // This belongs to its RankRunner.
  GraphPass* pass = nullptr;
  // These are for the reuse of times. The doubt is what the task itself adds.
  JobTransfer* transfer = nullptr;
  uint32_t party = 0;
  Duration doubt{};

  uint32_t rank() const { return own.rank; }
  // How much later it might have ended. What holds it up can be late only by more than its slack.
  Duration doubt_at_end() const {
    if (!partner) return own.doubt + doubt;
    return std::max(own.at + own.doubt, partner->at + partner->doubt) -
           std::max(own.at, partner->at) + doubt;
  }
  uint32_t index() const { return static_cast<uint32_t>(operation - graph->operations().data()); }
};

// Whoever draws a job. Calls for ranks of different servers may come on different threads.
class RankObserver {
 public:
  enum class State : uint8_t { kCompute, kExposed, kBubble };

  virtual ~RankObserver() = default;
  virtual void on_operation(const RankTask& task, int64_t step, Time end) = 0;
  // A rank's stretches follow one another with no gap. `kind` is that of exposed communication.
  virtual void on_stretch(uint32_t rank, State state, Parallelism kind, Time from, Time to) = 0;
};

}  // namespace rocelab
