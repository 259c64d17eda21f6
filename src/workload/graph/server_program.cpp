#include "workload/graph/server_program.h"

#include <algorithm>
#include <utility>

namespace rocelab {

ServerProgram::ServerProgram(JobCommons& commons, uint32_t first_rank,
                             std::span<Nvlink* const> nvlinks)
    : commons_(commons), first_rank_(first_rank), timer_(commons.job.start) {
  const GraphJob& job = commons.job;
  for (uint32_t rank = first_rank; Nvlink* const nvlink : nvlinks) {
    ranks_.push_back({.runner = {job, rank, commons.steps},
                      .ledger = {rank, job.start, commons.observer},
                      .nvlink = nvlink,
                      .last_end = job.start,
                      .rows = std::vector<RowTimes>(job.rows.size()),
                      .step_end = job.start});
    ++rank;
  }
}

void ServerProgram::use(std::unique_ptr<Carrier> carrier, std::vector<FlowId> sent) {
  carrier_ = std::move(carrier);
  sent_ = std::move(sent);
}

void ServerProgram::post(FlowId flow, const WorkRequest& request, Time now) {
  JobCommons::Flow& own = commons_.flows[flow];
  if (own.unacknowledged == 0) own.busy_since = now;
  own.unacknowledged += request.count;
  own.use.posted += request.size * request.count;
  nic_->post(commons_.first_flow + flow, request, now);
}

void ServerProgram::on_completion(Verbs& verbs, const Completion& done, Time now) {
  Completion local = done;
  local.flow -= commons_.first_flow;
  JobCommons::Flow& flow = commons_.flows[local.flow];
  flow.unacknowledged -= done.count;
  flow.use.busy += now - std::exchange(flow.busy_since, now);
  nic_ = &verbs;
  carrier_->on_completion(*this, local, now);
  carry_on(verbs, now);
}

void ServerProgram::on_receive(Verbs& verbs, const Completion& done, Time now) {
  Completion local = done;
  local.flow -= commons_.first_flow;
  nic_ = &verbs;
  carrier_->on_receive(*this, local, now);
  carry_on(verbs, now);
}

// All that ends at an instant does so before anything begins, so that a stream has its whole
// choice.
void ServerProgram::carry_on(Verbs& verbs, Time now) {
  nic_ = &verbs;
  for (;;) {
    if (carrier_->timer() <= now) {
      carrier_->on_timer(*this, now);
    } else if (!ending_.empty() && ending_.top().at <= now) {
      RankTask& task = *ending_.top().task;
      ending_.pop();
      end(task, now);
    } else if (std::exchange(is_stirred_, false)) {
      if (std::exchange(has_stepped_, false)) note_step(now);
      for (RankState& rank : ranks_) {
        if (!std::exchange(rank.is_stirred, false)) continue;
        while (RankTask* const task = rank.runner.begin_next(now)) {
          begin(rank, *task, now);
          // On a CPU, what follows a task that ends at once joins the line before the next begins.
          if (!commons_.job.has_cpus() || ending_.empty() || ending_.top().at > now) continue;
          rank.is_stirred = is_stirred_ = true;
          break;
        }
      }
    } else {
      break;
    }
  }
  timer_ = std::min(carrier_->timer(), ending_.empty() ? Time::never() : ending_.top().at);
}

void ServerProgram::begin(RankState& rank, RankTask& task, Time now) {
  const Operation& operation = *task.operation;
  task.own.path = rank.path;
  rank.ledger.on_begin(operation, now);
  if (operation.is_compute()) {
    const GraphJob& job = commons_.job;
    double factor = job.ranks[task.rank()].slowness;
    if (operation.skew != Operation::Skew::kNone)
      factor *= job.groups[task.group].skew_of(operation, task.member, task.member);
    return finish(task,
                  now + (factor == 1 ? operation.duration : operation.duration.scaled(factor)));
  }
  if (operation.kind != Operation::Kind::kReceive)
    bytes_.operands[operation.parallelism] += operation.size;
  if (operation.kind == Operation::Kind::kCollective && commons_.job.rows.empty())
    commons_.meetings[task.group].arrive(task);
  carrier_->begin(*this, task, now);
}

void ServerProgram::end(RankTask& task, Time now) {
  const Operation& operation = *task.operation;
  RankState& rank = ranks_[task.rank() - first_rank_];
  if (operation.kind == Operation::Kind::kCollective && commons_.job.rows.empty())
    commons_.meetings[task.group].leave(task);
  if (operation.row) {
    RowTimes& row = rank.rows[*operation.row];
    row = {std::min(row.first_start, task.own.at), now, row.total + (now - task.own.at),
           row.count + 1};
  }
  extend_path(rank, task, now);
  rank.ledger.on_end(task, now);
  if (commons_.observer != nullptr)
    commons_.observer->on_operation(task, rank.runner.steps_done(), now);
  rank.last_end = now;
  rank.is_stirred = is_stirred_ = true;
  if (!rank.runner.end(task, now)) return;
  if (rank.runner.steps_done() == 1) rank.first_step_end = now;
  rank.step_end = now;
  rank.spent = rank.ledger.spent();
  rank.step_path = rank.path;
  rank.step_doubt = std::max(rank.runner.latest_end() - now, Duration());
  has_stepped_ = true;
}

void ServerProgram::extend_path(RankState& rank, const RankTask& task, Time now) const {
  const Operation& operation = *task.operation;
  const RankArrival& last =
      task.partner && task.partner->at > task.own.at ? *task.partner : task.own;
  rank.path = last.path;
  if (operation.account == Operation::Account::kTransfer)
    return rank.path.add_transfer(operation.parallelism, std::nullopt, now - last.at);
  if (operation.is_compute()) return rank.path.add_compute(task.rank(), now - last.at);
  const size_t each = commons_.job.ranks_a_server();
  const bool leaves_server = operation.kind == Operation::Kind::kCollective
                                 ? commons_.spans_servers[task.group]
                                 : task.peer / each != task.rank() / each;
  CriticalPath::ServerPair servers;
  if (operation.kind == Operation::Kind::kSend)
    servers.emplace(task.rank() / each, task.peer / each);
  if (operation.kind == Operation::Kind::kReceive)
    servers.emplace(task.peer / each, task.rank() / each);
  rank.path.add_transfer(operation.parallelism,
                         leaves_server ? std::optional(task.group) : std::nullopt, now - last.at,
                         servers);
}

void ServerProgram::note_step(Time now) {
  int64_t least = commons_.steps;
  for (const RankState& rank : ranks_) least = std::min(least, rank.runner.steps_done());
  if (std::exchange(steps_done_, least) == least) return;
  bytes_of_steps_ = bytes_;
  if (least < commons_.steps) return;
  for (const FlowId flow : sent_) {
    if (commons_.plan.flows[flow].spec.is_lasting)
      nic_->post(commons_.first_flow + flow, {.size = {}, .count = 0, .is_last = true}, now);
  }
}

}  // namespace rocelab
