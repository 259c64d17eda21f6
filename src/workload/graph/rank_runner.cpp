#include "workload/graph/rank_runner.h"

#include <algorithm>

namespace rocelab {

RankRunner::RankRunner(const GraphJob& job, uint32_t rank, int64_t steps, Streams streams)
    : job_(&job),
      program_(&job.ranks[rank]),
      rank_(rank),
      steps_(steps),
      follows_streams_(streams == Streams::kFollowed && !job.has_cpus()),
      cpus_(streams == Streams::kFollowed && job.has_cpus() ? std::make_unique<CpuTurns>()
                                                            : nullptr),
      sequences_(program_->groups.size()) {
  unfold();
}

// A pass opens when all that is left of the earlier ones is detached.
void RankRunner::unfold() {
  const std::vector<GraphPasses>& schedule = job_->schedules[program_->schedule];
  while (!is_done() && (passes_.empty() || passes_.back().awaited == 0)) {
    if (place_ == schedule.size()) {
      if (!passes_.empty()) return;
      place_ = 0;
      latest_awaited_ = latest_end_;
      steps_done_ = passes_opened_ == 0 ? steps_ : steps_done_ + 1;
    } else if (repeats_++ == schedule[place_].count) {
      ++place_;
      repeats_ = 0;
    } else {
      open_pass(job_->graphs[schedule[place_].graph]);
    }
  }
}

void RankRunner::open_pass(const OperationGraph& graph) {
  if (graph.operations().empty()) return;
  if (spare_passes_.empty()) spare_passes_.emplace_back();
  passes_.splice(passes_.end(), spare_passes_, spare_passes_.begin());
  GraphPass& pass = passes_.back();
  pass.graph = &graph;
  pass.number = passes_opened_++;
  pass.needs = graph.needs();
  pass.left = pass.needs.size();
  pass.awaited = 0;
  pass.latest.clear();
  pass.latest_open = latest_awaited_;
  for (uint32_t index = 0; index < pass.needs.size(); ++index) {
    pass.awaited += graph.operations()[index].is_detached ? 0U : 1U;
    if (pass.needs[index] == 0) make_ready(pass, index);
  }
}

void RankRunner::make_ready(GraphPass& pass, uint32_t index) {
  if (cpus_ != nullptr) return cpus_->add(pass, index, pass.graph->operations()[index]);
  ready_.push({pass.number, index, &pass});
}

void RankRunner::release(GraphPass& pass, std::span<const uint32_t> followers) {
  for (const uint32_t index : followers)
    if (--pass.needs[index] == 0) make_ready(pass, index);
}

void RankRunner::pass_on_doubt(GraphPass& pass, std::span<const uint32_t> followers, Time latest) {
  pass.latest.resize(pass.needs.size());
  for (const uint32_t index : followers) pass.latest[index] = std::max(pass.latest[index], latest);
}

void RankRunner::note_doubt(const RankTask& task, Time now) {
  const Duration doubt = task.doubt_at_end();
  if (doubt.is_zero()) return;
  const Operation& operation = *task.operation;
  pass_on_doubt(*task.pass, task.graph->after_end_of(task.index()), now + doubt);
  if (operation.stream != Operation::kNoStream)
    streams_[operation.stream].latest_free = now + doubt;
  if (!operation.is_detached) latest_awaited_ = std::max(latest_awaited_, now + doubt);
  latest_end_ = std::max(latest_end_, now + doubt);
}

// What follows compute on the same CPU joins the line at its start, since it cannot go before its
// end.
void RankRunner::release_after_compute(const RankTask& task, bool on_same_cpu) {
  for (const uint32_t& index : task.graph->after_end_of(task.index())) {
    if ((task.graph->operations()[index].stream == task.operation->stream) == on_same_cpu)
      release(*task.pass, {&index, 1});
  }
}

RankTask* RankRunner::begin_next(Time now) {
  while (cpus_ != nullptr) {
    const std::optional<CpuTurns::Turn> turn = cpus_->next(now);
    if (!turn) break;
    GraphPass& pass = *turn->pass;
    if (turn->work == CpuTurns::Work::kMessage) {
      release(pass, pass.graph->after_end_of(turn->index));
      continue;
    }
    RankTask& task = begin({pass.number, turn->index, &pass}, now);
    if (turn->work == CpuTurns::Work::kCompute) release_after_compute(task, true);
    return &task;
  }
  while (!ready_.empty()) {
    const Ready ready = ready_.top();
    ready_.pop();
    const uint32_t stream = ready.pass->graph->operations()[ready.index].stream;
    if (stream == Operation::kNoStream || !follows_streams_) return &begin(ready, now);
    Lane& lane = streams_[stream];
    if (!std::exchange(lane.is_busy, true)) return &begin(ready, now);
    lane.waiting.push(ready);
  }
  return nullptr;
}

RankTask& RankRunner::begin(const Ready& ready, Time now) {
  if (spare_tasks_.empty()) spare_tasks_.push_back(&tasks_.emplace_back());
  RankTask& task = *spare_tasks_.back();
  spare_tasks_.pop_back();
  const Operation& operation = ready.pass->graph->operations()[ready.index];
  task.graph = ready.pass->graph;
  task.operation = &operation;
  task.pass = ready.pass;
  task.own.at = now;
  task.own.rank = rank_;
  if (latest_end_ > now) {
    const GraphPass& pass = *ready.pass;
    Time latest =
        std::max({now, pass.latest_open, pass.latest.empty() ? now : pass.latest[ready.index]});
    if (operation.stream != Operation::kNoStream)
      latest = std::max(latest, streams_[operation.stream].latest_free);
    task.own.doubt = latest - now;
    pass_on_doubt(*ready.pass, task.graph->after_start_of(ready.index), latest);
  }
  release(*ready.pass, task.graph->after_start_of(ready.index));
  if (operation.is_compute() && operation.skew == Operation::Skew::kNone) return task;
  task.group = program_->groups[operation.group].group;
  task.member = program_->groups[operation.group].member;
  task.peer = job_->groups[task.group].peer_of(task.member, operation.peer);
  if (operation.kind == Operation::Kind::kCollective) task.sequence = sequences_[operation.group]++;
  return task;
}

bool RankRunner::end(RankTask& task, Time now) {
  const Operation& operation = *task.operation;
  GraphPass& pass = *task.pass;
  note_doubt(task, now);
  if (cpus_ != nullptr && operation.is_compute()) {
    cpus_->end(task, now);
    release_after_compute(task, false);
  } else if (cpus_ == nullptr || cpus_->end(task, now)) {
    release(pass, pass.graph->after_end_of(task.index()));
  }
  task = {};
  spare_tasks_.push_back(&task);
  if (operation.stream != Operation::kNoStream && follows_streams_) {
    Lane& lane = streams_[operation.stream];
    lane.is_busy = false;
    if (!lane.waiting.empty()) {
      ready_.push(lane.waiting.top());
      lane.waiting.pop();
    }
  }
  pass.awaited -= operation.is_detached ? 0U : 1U;
  if (--pass.left == 0) {
    spare_passes_.splice(spare_passes_.end(), passes_,
                         std::ranges::find(passes_, pass.number, &GraphPass::number));
  }
  const int64_t before = steps_done_;
  unfold();
  return steps_done_ > before;
}

double RankRunner::progress() const {
  if (is_done()) return 1;
  const std::vector<GraphPasses>& schedule = job_->schedules[program_->schedule];
  double all = 0;
  double opened = 0;
  for (size_t place = 0; place < schedule.size(); ++place) {
    const auto size = static_cast<double>(job_->graphs[schedule[place].graph].needs().size());
    const int64_t count = schedule[place].count;
    all += size * static_cast<double>(count);
    opened += size * static_cast<double>(place < place_ ? count : place == place_ ? repeats_ : 0);
  }
  for (const GraphPass& pass : passes_) opened -= static_cast<double>(pass.left);
  return (static_cast<double>(steps_done_) + opened / all) / static_cast<double>(steps_);
}

std::vector<const RankTask*> RankRunner::running() const {
  std::vector<const RankTask*> running;
  for (const RankTask& task : tasks_)
    if (task.operation != nullptr) running.push_back(&task);
  return running;
}

int64_t RankRunner::collectives_begun(uint32_t group) const {
  const auto found = std::ranges::find(program_->groups, group, &RankProgram::Membership::group);
  return sequences_[static_cast<size_t>(found - program_->groups.begin())];
}

}  // namespace rocelab
