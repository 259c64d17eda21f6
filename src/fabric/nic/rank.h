// One host's progress through a collective. It learns of its peers only by the data that reaches
// it.
//
// An iteration ends when all its inputs have arrived and all its outputs are acknowledged.
#pragma once

#include <vector>

#include "fabric/nic/message_run.h"
#include "scenario/collective.h"

namespace rocelab {

class Rank {
 public:
  // Its end of one flow.
  struct End {
    Rank* rank = nullptr;
    uint32_t flow = 0;
    int64_t chunks = 0;  // In an iteration.
    Psn packets_a_chunk = 1;
    int64_t done = 0;                 // Chunks arrived or acknowledged, over all iterations.
    std::vector<uint32_t> waiters{};  // Outputs.
  };
  // These packets of the flow may now be sent.
  struct Release {
    uint32_t flow;
    Psn end;
  };

  explicit Rank(const RankPlan& plan);
  Rank(const Rank&) = delete;
  Rank& operator=(const Rank&) = delete;

  std::vector<End>& inputs() { return inputs_; }
  std::vector<End>& outputs() { return outputs_; }

  // The packets before `psn` have arrived, or are acknowledged. Returns whether that ends a chunk.
  bool on_progress(End& end, Psn psn, Time now);
  Time next_start() const { return next_start_; }
  void start_iteration(Time now);
  // For the host to carry out and clear.
  std::vector<Release>& releases() { return releases_; }

  const RankPlan& plan() const { return plan_; }
  int64_t iterations_done() const { return iteration_; }
  Time warm_at() const { return warm_at_; }
  Time last_end() const { return last_end_; }

 private:
  struct Sending {
    size_t stage = 0;
    int64_t stage_start = 0;
    int64_t released = 0;
  };

  bool is_complete(const End& end) const { return end.done >= end.chunks * (iteration_ + 1); }
  int64_t ready_chunks(const RankPlan::Stage& stage) const;
  void release(uint32_t output);
  void end_iteration(Time now);

  const RankPlan& plan_;
  std::vector<End> inputs_;
  std::vector<End> outputs_;
  std::vector<Sending> sending_;  // As outputs_.
  std::vector<Release> releases_;
  int64_t iteration_ = 0;
  int64_t incomplete_ = 0;  // Ends. Zero between iterations.
  Time next_start_;
  Time warm_at_;
  Time last_end_;
};

}  // namespace rocelab
