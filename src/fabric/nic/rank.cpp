#include "fabric/nic/rank.h"

namespace rocelab {

Rank::Rank(const RankPlan& plan)
    : plan_(plan), sending_(plan.outputs.size()), next_start_(plan.job->start) {
  for (const RankPlan::Input& input : plan.inputs)
    inputs_.push_back({this, input.flow, input.chunks});
  for (const RankPlan::Output& output : plan.outputs) {
    const auto index = static_cast<uint32_t>(outputs_.size());
    outputs_.push_back({this, output.flow, output.chunks});
    for (const RankPlan::Stage& stage : output.stages) {
      for (const RankPlan::Wait& wait : stage.waits) inputs_[wait.input].waiters.push_back(index);
    }
  }
}

bool Rank::on_progress(End& end, Psn psn, Time now) {
  if (psn < (end.done + 1) * end.packets_a_chunk) return false;
  const bool was_complete = is_complete(end);
  end.done = psn / end.packets_a_chunk;
  if (incomplete_ == 0) return false;
  for (const uint32_t output : end.waiters) release(output);
  if (!was_complete && is_complete(end) && --incomplete_ == 0) end_iteration(now);
  return true;
}

void Rank::start_iteration(Time now) {
  next_start_ = Time::never();
  for (const std::vector<End>* const ends : {&inputs_, &outputs_}) {
    for (const End& end : *ends) incomplete_ += is_complete(end) ? 0 : 1;
  }
  for (uint32_t output = 0; output < outputs_.size(); ++output) {
    sending_[output] = {};
    release(output);
  }
  if (incomplete_ == 0) end_iteration(now);
}

void Rank::end_iteration(Time now) {
  const Collective& job = *plan_.job;
  last_end_ = now;
  if (++iteration_ == job.warmup) warm_at_ = now;
  if (iteration_ < job.warmup + job.iterations) next_start_ = now + job.compute;
}

int64_t Rank::ready_chunks(const RankPlan::Stage& stage) const {
  int64_t ready = stage.chunks;
  for (const RankPlan::Wait& wait : stage.waits) {
    const End& input = inputs_[wait.input];
    const int64_t spare = input.done - input.chunks * iteration_ - wait.needed;
    if (spare < 0) return 0;
    if (wait.follows) ready = std::min(ready, spare + 1);
  }
  return ready;
}

void Rank::release(uint32_t output) {
  const std::vector<RankPlan::Stage>& stages = plan_.outputs[output].stages;
  const End& end = outputs_[output];
  Sending& sending = sending_[output];
  int64_t released = end.chunks;
  for (; sending.stage < stages.size(); sending.stage_start += stages[sending.stage++].chunks) {
    const int64_t ready = ready_chunks(stages[sending.stage]);
    if (ready == stages[sending.stage].chunks) continue;
    released = sending.stage_start + ready;
    break;
  }
  if (released == sending.released) return;
  sending.released = released;
  releases_.push_back({end.flow, (end.chunks * iteration_ + released) * end.packets_a_chunk});
}

}  // namespace rocelab
