#include "workload/graph/job_run.h"

#include <algorithm>

#include "workload/graph/operation_text.h"

namespace rocelab {
namespace {

template <class Amount>
void add_share(ByParallelism<Amount>& sum, const ByParallelism<Amount>& part, int64_t parts) {
  for (size_t kind = 0; kind < sum.each.size(); ++kind) sum.each[kind] += part.each[kind] / parts;
}

void add_share(TimeSpent& sum, const TimeSpent& part, int64_t parts) {
  sum.compute += part.compute / parts;
  add_share(sum.exposed, part.exposed, parts);
  sum.bubble += part.bubble / parts;
}

CriticalTimes for_one_step(CriticalTimes times, int64_t steps) {
  times.compute = times.compute / steps;
  for (Duration& time : times.communication.each) time = time / steps;
  for (auto* const times_by_id : {&times.compute_by_rank, &times.network_by_group})
    for (auto& [id, time] : *times_by_id) time = time / steps;
  for (auto& [leg, time] : times.network_by_leg) time = time / steps;
  return times;
}

// The sum of a large job's ranks would overflow, and so would lose picoseconds if divided first.
Duration mean_over(const std::vector<TimeSpent>& ranks, const auto& part_of) {
  Duration whole;
  int64_t rest = 0;
  for (const TimeSpent& rank : ranks) {
    whole += part_of(rank) / std::ssize(ranks);
    rest += part_of(rank).ps() % std::ssize(ranks);
  }
  return whole + Duration::from_ps(rest / std::ssize(ranks));
}

TimeSpent mean_time_spent(const std::vector<TimeSpent>& ranks) {
  TimeSpent mean{.compute = mean_over(ranks, [](const TimeSpent& rank) { return rank.compute; }),
                 .bubble = mean_over(ranks, [](const TimeSpent& rank) { return rank.bubble; })};
  for (size_t kind = 0; kind < mean.exposed.each.size(); ++kind) {
    mean.exposed.each[kind] =
        mean_over(ranks, [&](const TimeSpent& rank) { return rank.exposed.each[kind]; });
  }
  return mean;
}

}  // namespace

JobRun::JobRun(const GraphJob& job, const CarrierPlan& plan, Nvlinks& nvlinks, const Setup& setup)
    : commons_{job, plan, setup.first_flow, setup.steps, setup.observer} {
  const size_t each = job.ranks_a_server();
  for (const RankGroup& group : job.groups) {
    commons_.meetings.emplace_back(group.ranks.size());
    commons_.spans_servers.push_back(std::ranges::any_of(
        group.ranks, [&](uint32_t rank) { return rank / each != group.ranks[0] / each; }));
  }
  commons_.flows.resize(plan.flows.size());
  std::vector<CarrierHost*> hosts;
  for (size_t first = 0; first < job.ranks.size(); first += each) {
    std::vector<Nvlink*> own;
    for (size_t rank = first; rank < first + each; ++rank) {
      const std::pair gpu(job.host_of(rank), job.placement.gpu_of(rank * job.nics()));
      own.push_back(&nvlinks.try_emplace(gpu, job.placement.gpu).first->second);
    }
    hosts.push_back(&servers_.emplace_back(commons_, static_cast<uint32_t>(first), own));
  }
  std::vector<std::vector<FlowId>> sent(servers_.size());
  for (FlowId flow = 0; flow < plan.flows.size(); ++flow)
    sent[plan.flows[flow].source.server].push_back(flow);
  std::vector<std::unique_ptr<Carrier>> carriers = setup.middleman != nullptr
                                                       ? setup.middleman->make_carriers(*this)
                                                       : plan.make_carriers(hosts);
  for (size_t server = 0; server < servers_.size(); ++server)
    servers_[server].use(std::move(carriers[server]), std::move(sent[server]));
}

bool JobRun::is_finished() const {
  return std::ranges::all_of(
      servers_, [&](const ServerProgram& server) { return server.steps_done() == commons_.steps; });
}

bool JobRun::has_plans() const {
  return std::ranges::any_of(
      servers_, [](const ServerProgram& server) { return server.timer() != Time::never(); });
}

Time JobRun::latest(Time ServerProgram::RankState::*time) const {
  Time last;
  for (size_t rank = 0; rank < job().ranks.size(); ++rank)
    last = std::max(last, rank_at(rank).*time);
  return last;
}

// In a run that was cut short, ranks may have done different numbers of steps.
JobTimes JobRun::times() const {
  JobTimes times{.steps = commons_.steps, .end = last_end()};
  for (const ServerProgram& server : servers_)
    times.steps = std::min(times.steps, server.steps_done());
  if (times.steps == 0) return times;
  const auto step_of = [&](const ServerProgram::RankState& rank) {
    return (rank.step_end - job().start) / rank.runner.steps_done();
  };
  const ServerProgram::RankState* slowest = &rank_at(0);
  for (size_t rank = 0; rank < job().ranks.size(); ++rank)
    if (step_of(rank_at(rank)) > step_of(*slowest)) slowest = &rank_at(rank);
  times.step = step_of(*slowest);
  times.critical = for_one_step(slowest->step_path.totals(), slowest->runner.steps_done());
  for (const ServerProgram& server : servers_) {
    for (const ServerProgram::RankState& rank : server.ranks()) {
      TimeSpent& spent = times.ranks.emplace_back();
      add_share(spent, rank.spent, rank.runner.steps_done());
      spent.bubble += times.step - step_of(rank);
      times.doubt = std::max(
          times.doubt, step_of(rank) + rank.step_doubt / rank.runner.steps_done() - times.step);
    }
    for (const auto part : {&JobBytes::operands, &JobBytes::network, &JobBytes::nvlink})
      add_share(times.bytes.*part, server.bytes_of_steps().*part, server.steps_done());
  }
  times.mean = mean_time_spent(times.ranks);
  // A queue pair's use goes up to the end of the run, which may be in the middle of a step.
  const double share = times.step.is_zero() ? 1 : ratio(times.step, times.end - job().start);
  for (const JobCommons::Flow& flow : commons_.flows)
    times.flows.push_back({flow.use.posted.scaled(share), flow.use.busy.scaled(share)});
  return times;
}

// nccl-tests takes the mean of its ranks' times. A textbook algorithm runs until its last is done.
std::optional<Duration> JobRun::time_of_row(size_t row) const {
  const Collective& collective = job().rows[row];
  const auto ranks = std::ssize(job().ranks);
  Time start;
  Time end;
  Duration mean;
  for (size_t rank = 0; rank < job().ranks.size(); ++rank) {
    const ServerProgram::RowTimes& times = rank_at(rank).rows[row];
    if (times.count < collective.iterations) return std::nullopt;
    start = std::max(start, times.first_start);
    end = std::max(end, times.last_end);
    mean += times.total / (times.count * ranks);
  }
  if (collective.method == Collective::Method::kNccl) return mean;
  return (end - start + collective.compute) / collective.iterations - collective.compute;
}

std::vector<OperationWait> JobRun::waits() const {
  std::vector<OperationWait> waits;
  for (size_t rank = 0; rank < job().ranks.size(); ++rank) {
    for (const RankTask* const task : rank_at(rank).runner.running())
      if (!task->operation->is_compute()) waits.push_back(wait_of(*task));
  }
  return waits;
}

OperationWait JobRun::wait_of(const RankTask& task) const {
  constexpr size_t kMostNamed = 16;
  const Operation& operation = *task.operation;
  OperationWait wait{.rank = task.rank(), .position = task.graph->position_of(operation)};
  wait.what = operation_text(*task.graph, operation, task.peer);
  if (operation.kind == Operation::Kind::kCollective) {
    for (const uint32_t rank : job().groups[task.group].ranks) {
      if (wait.for_ranks.size() == kMostNamed) break;
      if (rank_at(rank).runner.collectives_begun(task.group) <= task.sequence)
        wait.for_ranks.push_back(rank);
    }
  } else if (task.peer != Operation::kAnyPeer) {
    wait.for_ranks = {task.peer};
  }
  return wait;
}

}  // namespace rocelab
