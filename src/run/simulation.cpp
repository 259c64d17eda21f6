#include "run/simulation.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "audit/fabric_audit.h"
#include "core/unit_text.h"
#include "fabric/faults.h"
#include "run/collect.h"
#include "run/diagnose.h"
#include "run/diagnose_controllers.h"
#include "run/diagnose_pauses.h"

namespace rocelab {
namespace {

// Even without a `stop`, the clock must not overflow.
Time time_limit(const Scenario& scenario) { return std::min(scenario.stop, Time(kLongestRun * 2)); }

Routes checked_routes(const Scenario& scenario, const Workload& workload) {
  Routes routes(scenario, ends_of(workload.flows));
  for (size_t index = 0; index < workload.flows.size(); ++index) {
    const FlowSpec& flow = workload.flows[index];
    if (!routes.path(flow, false).empty() && !routes.path(flow, true).empty()) continue;
    throw InputError(
        workload.position_of(index, scenario),
        fmt::format("there is no path from host {} to host {}",
                    scenario.topology.node(flow.source).name,
                    scenario.topology.node(flow.destination).name),
        "Join them through switches, by ports that are not set down. Hosts do not forward.");
  }
  return routes;
}

void check_flow_id(uint32_t flow, const Position& at, const std::vector<FlowSpec>& flows) {
  if (flow < flows.size() && !flows[flow].is_background()) return;
  throw InputError(
      at, fmt::format("there is no flow {}", flow),
      fmt::format("Flows count from 0, as in flows.csv, and there are {}.", flows.size()));
}

void check_named_flows(const Scenario& scenario, const std::vector<FlowSpec>& flows) {
  for (const uint32_t flow : scenario.series.flows)
    check_flow_id(flow, scenario.series.position, flows);
  if (!scenario.log_events_of) return;
  const uint32_t flow = *scenario.log_events_of;
  check_flow_id(flow, scenario.log_events_position, flows);
  if (!scenario.host(flows[flow].source).controller.pcc) {
    throw InputError(scenario.log_events_position,
                     fmt::format("flow {} runs a built-in controller, which has no events", flow),
                     "Give its host a PCC program.");
  }
}

}  // namespace

Simulation::Simulation(const Scenario& scenario)
    : scenario_(scenario),
      workload_(generate_workload(scenario)),
      routes_(checked_routes(scenario, workload_)),
      controllers_(scenario),
      fabric_(scenario, workload_.flows, routes_, controllers_.by_settings(), make_observers()),
      deadlocks_(scenario, fabric_) {
  for (const FlowSpec& flow : workload_.flows) {
    if (flow.is_background()) break;
    first_start_ = std::min(first_start_, flow.start);
    total_bytes_ += static_cast<double>(flow.size.count());
  }
  if (first_start_ != Time::never() && scenario.stop <= first_start_) {
    throw InputError(
        scenario.stop_position,
        fmt::format("the run stops at {}, before its first flow starts at {}",
                    to_string(scenario.stop.since_zero()), to_string(first_start_.since_zero())),
        "Stop it later.");
  }
  check_named_flows(scenario, workload_.flows);
  for (const RankPlan& plan : workload_.ranks) fabric_.add_rank(plan);
  schedule_faults(scenario, fabric_);
  controllers_.schedule_commands(fabric_);
  foreseen_ = audit_flows(scenario, workload_.flows, routes_);
}

void Simulation::capture_into(const std::filesystem::path& folder) {
  for (const Capture& capture : scenario_.captures) {
    captures_.open(capture, folder, {scenario_, workload_.flows, routes_, fabric_});
    fabric_.tap(capture.port);
    fabric_.tap(scenario_.topology.far_end(capture.port));
  }
}

void Simulation::record_series() {
  series_.emplace(scenario_, workload_.flows, fabric_,
                  first_start_ == Time::never() ? Time() : first_start_);
}

Observers Simulation::make_observers() {
  Observers observers{.frames = &captures_};
  if (scenario_.log_pauses) observers.pauses = &pauses_.emplace(scenario_.topology);
  if (std::optional<QueueSampling> sampling = scenario_.queue_sampling) {
    sampling->until = std::min(sampling->until, scenario_.stop);
    if (sampling->from <= sampling->until) {
      observers.queues = &queues_.emplace(scenario_.topology, *sampling);
    }
  }
  return observers;
}

Results Simulation::run(const ProgressWatcher& watcher) {
  std::optional<ControllerFault> fault = controllers_.fault();
  Ending ending = Ending::kControllerFault;
  try {
    if (!fault) ending = advance(watcher);
  } catch (const ControllerFault& thrown) {
    fault = thrown;
  }

  Time now = fabric_.now();
  if (ending == Ending::kStopTime) now = time_limit(scenario_);
  if (fault) now = std::max(now, fault->place().time);
  Results results = collect(scenario_, workload_.flows, fabric_, ending, now);
  results.controllers = controllers_.reports();
  captures_.finish(now);
  deadlocks_.look();
  results.deadlocks = deadlocks_.found();
  for (const std::vector<Finding>& some :
       {foreseen_, diagnose_pauses(scenario_, routes_, results), diagnose(scenario_, results),
        diagnose_controllers(scenario_, results)}) {
    results.findings.insert(results.findings.end(), some.begin(), some.end());
  }
  std::ranges::stable_sort(results.findings, {}, &Finding::severity);
  if (fault)
    results.findings.insert(results.findings.begin(), describe_fault(scenario_, results, *fault));
  if (series_) results.series = series_->finish(results);
  if (pauses_) results.pauses = pauses_->records();
  if (queues_) results.queue_snapshots = queues_->finish();
  return results;
}

Ending Simulation::advance(const ProgressWatcher& watcher) {
  using Clock = std::chrono::steady_clock;
  constexpr auto kWatchPeriod = std::chrono::milliseconds(100);
  constexpr uint64_t kVisitsBetweenLooks = 4096;
  const Time limit = time_limit(scenario_);
  StallWatch stall(scenario_, fabric_);
  FlowsWatch flows(scenario_, fabric_);
  auto next_watch = Clock::now() + kWatchPeriod;
  uint64_t next_look = 0;
  while (fabric_.step(limit)) {
    captures_.write_before(fabric_.now());
    deadlocks_.look_if_due();
    if (flows.are_over()) return Ending::kFlowsOver;
    if (stall.is_stalled()) return Ending::kStalled;
    if (!watcher || fabric_.node_visits() < next_look) continue;
    next_look = fabric_.node_visits() + kVisitsBetweenLooks;
    if (Clock::now() < next_watch) continue;
    if (!watcher(progress())) return Ending::kInterrupted;
    next_watch = Clock::now() + kWatchPeriod;
  }
  // With every flow over, collect() turns either into kFlowsOver.
  return fabric_.has_events() ? Ending::kStopTime : Ending::kStalled;
}

Progress Simulation::progress() const {
  double acked = 0;
  for (const Host* const host : fabric_.hosts())
    acked += static_cast<double>(host->acked().count());
  const Time now = std::max(fabric_.now(), first_start_);
  return {now - first_start_,
          std::max(acked / total_bytes_, ratio(now - first_start_, scenario_.stop - first_start_))};
}

}  // namespace rocelab
