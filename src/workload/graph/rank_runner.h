// Unfolds one rank's program: it says which operations may begin, as others end. It keeps only the
// passes that still have something to do, so its memory does not grow with the job.
#pragma once

#include <deque>
#include <list>
#include <map>
#include <memory>
#include <queue>
#include <vector>

#include "workload/graph/cpu_turns.h"
#include "workload/graph/task.h"

namespace rocelab {

struct GraphPass {
  const OperationGraph* graph = nullptr;
  int64_t number = 0;
  std::vector<int32_t> needs{};  // What each operation still waits for.
  // The latest that each might have been ready at. It is empty while there is no doubt.
  std::vector<Time> latest{};
  Time latest_open{};
  size_t left = 0;
  size_t awaited = 0;  // Those of `left` that are not detached.
};

class RankRunner {
 public:
  enum class Streams : uint8_t { kFollowed, kIgnored };

  // It stops after so many steps.
  RankRunner(const GraphJob& job, uint32_t rank, int64_t steps,
             Streams streams = Streams::kFollowed);

  // The next operation that may begin, or null. The task lasts until it is given to end().
  RankTask* begin_next(Time now);
  // Returns whether that was the end of a step.
  bool end(RankTask& task, Time now);

  int64_t steps_done() const { return steps_done_; }
  bool is_done() const { return steps_done_ == steps_; }
  // The latest that all it has done might have ended at.
  Time latest_end() const { return latest_end_; }
  // From 0 to 1.
  double progress() const;
  std::vector<const RankTask*> running() const;
  // How many of the group's collectives it has begun.
  int64_t collectives_begun(uint32_t group) const;

 private:
  struct Ready {
    int64_t pass_number;
    uint32_t index;
    GraphPass* pass;

    bool operator>(const Ready& other) const {
      return std::pair(pass_number, index) > std::pair(other.pass_number, other.index);
    }
  };
  using ReadyQueue = std::priority_queue<Ready, std::vector<Ready>, std::greater<>>;
  struct Lane {
    ReadyQueue waiting;
    bool is_busy = false;
    Time latest_free;
  };

  void unfold();
  void open_pass(const OperationGraph& graph);
  void make_ready(GraphPass& pass, uint32_t index);
  void release(GraphPass& pass, std::span<const uint32_t> followers);
  static void pass_on_doubt(GraphPass& pass, std::span<const uint32_t> followers, Time latest);
  void note_doubt(const RankTask& task, Time now);
  void release_after_compute(const RankTask& task, bool on_same_cpu);
  RankTask& begin(const Ready& ready, Time now);

  const GraphJob* job_;
  const RankProgram* program_;
  uint32_t rank_;
  int64_t steps_;
  bool follows_streams_;
  std::unique_ptr<CpuTurns> cpus_;  // If it is set, it takes the place of the streams.
  int64_t steps_done_ = 0;
  size_t place_ = 0;     // In the schedule.
  int64_t repeats_ = 0;  // Of that place, so far.
  int64_t passes_opened_ = 0;
  Time latest_awaited_;
  Time latest_end_;
  std::list<GraphPass> passes_;
  std::list<GraphPass> spare_passes_;
  ReadyQueue ready_;
  std::map<uint32_t, Lane> streams_;
  std::vector<int64_t> sequences_;  // By the rank's groups.
  std::deque<RankTask> tasks_;
  std::vector<RankTask*> spare_tasks_;
};

}  // namespace rocelab
