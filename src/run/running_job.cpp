#include "run/running_job.h"

#include <algorithm>

#include "run/collect.h"
#include "run/diagnose.h"
#include "run/network_causes.h"
#include "run/rank_causes.h"
#include "run/reused_transfers.h"
#include "workload/nccl/nccl.h"

namespace rocelab {

RunningJob::RunningJob(const PlannedJob& planned, const Scenario& scenario, Fabric& fabric,
                       Nvlinks& nvlinks, TransferReuse* reuse)
    : planned_(planned),
      scenario_(scenario),
      fabric_(fabric),
      reuse_(choose_reuse(reuse)),
      run_(*planned.job, *planned.plan, planned.job->ideal ? own_nvlinks_ : nvlinks,
           {.first_flow = planned.job->ideal ? 0 : planned.first_flow,
            .steps = planned.job->steps,
            .observer = planned.job->rows.empty() ? &recorder_ : nullptr,
            .middleman = reuse_}) {
  if (planned.job->ideal) {
    own_fabric_.emplace(run_, ideal_routes_of(planned, scenario, fabric.baselines()));
  } else {
    attach(fabric);
  }
}

TransferReuse* RunningJob::choose_reuse(TransferReuse* of_fabric) {
  if (!is_reusable(*planned_.job, scenario_)) return nullptr;
  if (!planned_.job->ideal) return of_fabric;
  return &own_reuse_.emplace(ideal_routes_of(planned_, scenario_, fabric_.baselines())).reuse();
}

void RunningJob::attach(Fabric& fabric) {
  const GraphJob& job = *planned_.job;
  const bool uses_bus = job.uses_bus();
  const auto host_of = [&](size_t server) { return job.host_of(server * job.ranks_a_server()); };
  std::vector<uint32_t> numbers;  // On their buses.
  for (size_t server = 0; server < job.servers(); ++server) {
    ServerProgram& program = run_.servers()[server];
    if (uses_bus) {
      numbers.push_back(fabric.start_on_bus(host_of(server), program));
    } else {
      fabric.change_nic(host_of(server),
                        [&](Nic& nic) { nic.endpoints().add_application(program); });
    }
  }
  const auto listen = [&](FlowId flow, NodeId host, JobFlow::End end) {
    fabric.listen(flow, host,
                  uses_bus ? fabric.bus_of(host).relay(host, numbers[end.server], end.index)
                           : Listener{&run_.servers()[end.server], end.index});
  };
  for (FlowId id = planned_.first_flow; const JobFlow& flow : planned_.plan->flows) {
    listen(id, flow.spec.source, flow.source);
    listen(id++, flow.spec.destination, flow.destination);
  }
  // Only a job whose servers all have one bus is ever stirred.
  if (!uses_bus) return;
  run_.on_stir([&bus = fabric.bus_of(host_of(0)), numbers](uint32_t server) {
    bus.follow_timer(numbers[server]);
  });
}

void RunningJob::record_timeline() {
  if (planned_.job->rows.empty()) recorder_.start(*planned_.job);
}

bool RunningJob::has_any_port_queued() const {
  const auto has_queued = [&](LinkEnd port) {
    return had_queueing(scenario_, port_result(scenario_, fabric_, port, Time(), fabric_.now()));
  };
  return !own_fabric_ && std::ranges::any_of(scenario_.topology.links(), [&](const Link& link) {
    return has_queued(link.a) || has_queued(link.b);
  });
}

bool RunningJob::run_on_ideal_fabric(Time limit, const std::function<bool()>& goes_on) {
  if (own_fabric_ && !own_fabric_->run(limit, goes_on)) return false;
  if (replays_ || !planned_.job->rows.empty()) return true;
  const JobTimes real = run_.times();
  if (real.steps == 0) return true;
  std::vector<bool> spreads;
  for (size_t flow = 0; !own_fabric_ && flow < planned_.plan->flows.size(); ++flow) {
    const Connection& connection = fabric_.flows().connections()[planned_.first_flow + flow];
    spreads.push_back(connection.outcome_at(fabric_.now()).changed_path);
  }
  replays_.emplace(planned_, scenario_, fabric_.baselines(),
                   reuse_ != nullptr && reuse_->has_reused());
  if (!replays_->run(real, std::move(spreads), has_any_port_queued(), goes_on)) replays_.reset();
  return replays_.has_value();
}

// Other traffic may keep the run going until its `stop`, long after this job is dead.
bool RunningJob::has_stalled(const Results& results) const {
  if (run_.is_finished()) return false;
  if (results.ending == Ending::kInterrupted || results.ending == Ending::kControllerFault)
    return false;
  if (own_fabric_) return !own_fabric_->has_events();
  for (size_t flow = 0; flow < planned_.plan->flows.size(); ++flow) {
    if (results.flows[planned_.first_flow + flow].outcome.state ==
        SenderOutcome::State::kRetriesExhausted)
      return true;
  }
  return results.ending != Ending::kStopTime;
}

void RunningJob::add_to(Results& results) const {
  const GraphJob& job = *planned_.job;
  const std::vector<CollectiveChoice> choices = nccl_choices_of(job, scenario_.topology);
  for (size_t row = 0; row < job.rows.size(); ++row) {
    results.collectives.push_back(
        {&job.rows[row], run_.time_of_row(row), run_.last_end(), run_.has_plans()});
    if (!choices.empty()) results.collectives.back().choice = choices[row];
  }
  if (!job.rows.empty()) return;
  JobResult& result = results.jobs.emplace_back(JobResult{.job = &job,
                                                          .is_finished = run_.is_finished(),
                                                          .first_flow = planned_.first_flow,
                                                          .real = run_.times(),
                                                          .waits = run_.waits(),
                                                          .is_stalled = has_stalled(results)});
  result.timeline = recorder_.timeline(result);
  if (own_fabric_) {
    result.real.flows.clear();
    result.ideal = result.real;
    return;
  }
  if (replays_ && replays_->on(JobReplays::kIdeal).times.steps > 0)
    result.ideal = replays_->on(JobReplays::kIdeal).times;
  for (const JobFlow& flow : planned_.plan->flows) result.group_of_flow.push_back(flow.group);
}

void RunningJob::explain(const Workload& workload, Results& results) const {
  const auto result = std::ranges::find(results.jobs, planned_.job, &JobResult::job);
  if (!replays_ || !result->ideal) return;
  std::vector<StepCause> causes =
      network_causes(planned_, *replays_, *result, scenario_, workload, results);
  std::ranges::move(rank_causes(*replays_, *result), std::back_inserter(causes));
  std::ranges::stable_sort(causes, std::greater(), [](const StepCause& cause) {
    return std::pair(cause.is_blamed, cause.cost);
  });
  result->causes = std::move(causes);
}

}  // namespace rocelab
