#include "run/simulation.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "core/unit_text.h"
#include "fabric/faults.h"
#include "fabric/partition.h"
#include "run/collect.h"
#include "run/diagnose.h"
#include "run/diagnose_controllers.h"
#include "run/diagnose_jobs.h"
#include "run/diagnose_loss.h"
#include "run/diagnose_outages.h"
#include "run/diagnose_pauses.h"
#include "run/diagnose_queues.h"
#include "run/diagnose_steps.h"
#include "run/skipper.h"

namespace rocelab {
namespace {

// Even without a `stop`, the clock must not overflow.
Time time_limit(const Scenario& scenario) { return std::min(scenario.stop, Time(kLongestRun * 2)); }

void check_flow_id(uint32_t flow, const Position& at, const Workload& workload) {
  if (flow < workload.queue_pairs) return;
  throw InputError(
      at, fmt::format("there is no flow {}", flow),
      fmt::format("Flows count from 0, as in flows.csv, and there are {}.", workload.queue_pairs));
}

void check_named_flows(const Scenario& scenario, const Workload& workload) {
  for (const uint32_t flow : scenario.series.flows)
    check_flow_id(flow, scenario.series.position, workload);
}

std::optional<LoggedFlow> logged_flow_of(const Scenario& scenario, const Workload& workload) {
  if (!scenario.log_events_of) return std::nullopt;
  check_flow_id(*scenario.log_events_of, scenario.log_events_position, workload);
  LoggedFlow logged;
  workload.for_each([&](FlowId id, const FlowSpec& flow) {
    if (id == scenario.log_events_of) logged = {id, flow.source, flow.destination};
  });
  if (scenario.host(logged.source).controller.pcc) return logged;
  throw InputError(
      scenario.log_events_position,
      fmt::format("flow {} runs a built-in controller, which has no events", logged.id),
      "Give its host a PCC program.");
}

}  // namespace

Simulation::Simulation(const Scenario& scenario, size_t threads, Room room)
    : scenario_(scenario),
      workload_(generate_workload(scenario)),
      routes_(scenario, room.more_flows > 0 ? scenario.topology.hosts() : workload_.hosts),
      survey_(scenario, workload_, routes_, threads),
      shard_of_(partition(scenario, survey_.sample, routes_, threads)),
      controllers_(scenario, std::ranges::max(shard_of_) + 1, logged_flow_of(scenario, workload_)),
      fabric_(scenario, workload_.flows + room.more_flows, routes_, controllers_.by_settings(),
              make_observers(room.frames), shard_of_),
      feed_(scenario, workload_, fabric_),
      skipper_(std::make_unique<Skipper>(scenario, workload_, fabric_)),
      applications_(scenario, workload_, fabric_, skipper_->reuse()),
      deadlocks_(scenario, fabric_),
      stall_(scenario, fabric_) {
  if (survey_.first_start != Time::never() && scenario.stop <= survey_.first_start) {
    throw InputError(scenario.stop_position,
                     fmt::format("the run stops at {}, before its first flow starts at {}",
                                 to_string(scenario.stop.since_zero()),
                                 to_string(survey_.first_start.since_zero())),
                     "Stop it later.");
  }
  check_named_flows(scenario, workload_);
  schedule_faults(scenario, fabric_);
  controllers_.schedule_commands(fabric_);
}

Simulation::Simulation(const Scenario& scenario, size_t threads)
    : Simulation(scenario, threads, {}) {}
Simulation::~Simulation() = default;

Results Simulation::run(const ProgressWatcher& watcher) {
  skipper_->allow();
  advance(Time::never(), watcher);
  return finish();
}

bool Simulation::has_moved_windows() const { return skipper_->has_moved_windows(); }

void Simulation::capture_into(const std::filesystem::path& folder) {
  for (const Capture& capture : scenario_.captures) {
    captures_.open(capture, folder, {scenario_, fabric_.flows().specs(), routes_, fabric_});
    fabric_.tap(capture.port);
    fabric_.tap(scenario_.topology.far_end(capture.port));
  }
}

void Simulation::record_series() {
  series_.emplace(scenario_, survey_, workload_.queue_pairs, fabric_);
  applications_.record_timelines();
}

Observers Simulation::make_observers(FrameObserver* frames) {
  if (frames != nullptr) return {.frames = frames};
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

bool Simulation::catching_faults(const std::function<void()>& work) {
  if (ending_) return false;
  fault_ = controllers_.fault();
  try {
    if (!fault_) work();
  } catch (const ControllerFault& thrown) {
    fault_ = thrown;
  }
  if (fault_) ending_ = Ending::kControllerFault;
  return !ending_;
}

bool Simulation::advance(Time until, const ProgressWatcher& watcher) {
  return catching_faults([&] {
    ending_ = step_until(until, watcher);
    if (ending_)
      controllers_.stop(ending_ == Ending::kStopTime ? time_limit(scenario_) : fabric_.now());
    if (ending_) run_on_ideal_fabrics(watcher);
  });
}

void Simulation::run_on_ideal_fabrics(const ProgressWatcher& watcher) {
  const auto goes_on = [&] { return !watcher || watcher(progress()); };
  if (!applications_.run_on_ideal_fabrics(time_limit(scenario_), goes_on)) {
    ending_ = Ending::kInterrupted;
  } else if (applications_.have_ideal_plans()) {
    ending_ = Ending::kStopTime;
  }
}

// Commands of one instant run in the order in which they were given, so this one is the last.
bool Simulation::run_due_commands() {
  const auto are_done = std::make_shared<bool>();
  fabric_.at(fabric_.now(), [are_done] { *are_done = true; });
  return catching_faults([&] {
    while (!*are_done) fabric_.step(fabric_.now() + 1_ps);
  });
}

Results Simulation::finish() {
  Time now = ending_ == Ending::kStopTime ? time_limit(scenario_) : fabric_.now();
  if (fault_) now = std::max(now, fault_->place().time);
  captures_.finish(now);
  skipper_->stop(now);
  Results results = gather(ending_.value_or(Ending::kInterrupted), now);
  conclude(now, results);
  if (fault_)
    results.findings.insert(results.findings.begin(), describe_fault(scenario_, results, *fault_));
  return results;
}

Results Simulation::gather(Ending ending, Time now) {
  Results results;
  results.ending = ending;
  results.start = workload_.queue_pairs + workload_.jobs.size() > 0 ? survey_.first_start
                  : workload_.flows > 0                             ? survey_.first_of_any
                                                                    : Time();
  results.controllers = controllers_.reports();
  feed_.finish(now, results);
  return results;
}

void Simulation::conclude(Time now, Results& results) {
  applications_.add_to(results);
  collect(scenario_, fabric_, now, results);
  skipper_->add_to(results, applications_.reuses_on_ideal_fabrics());
  applications_.explain(results);
  deadlocks_.look();
  results.deadlocks = deadlocks_.found();
  for (const NodeId id : fabric_.switches())
    std::ranges::copy(fabric_.switch_at(id).overloads(), std::back_inserter(results.overloads));
  for (const ShardContext& shard : fabric_.shards()) {
    results.lost_kinds.control += shard.lost_kinds.control;
    results.lost_kinds.not_roce += shard.lost_kinds.not_roce;
    results.outage_losses.add(shard.outage_losses);
  }
  for (const std::vector<Finding>& some :
       {diagnose_jobs(scenario_, results), diagnose_steps(scenario_, results), survey_.findings,
        diagnose_outages(scenario_, results), diagnose_loss(scenario_, results),
        diagnose_queues(scenario_, routes_, results), diagnose_pauses(scenario_, routes_, results),
        diagnose(scenario_, results), diagnose_controllers(scenario_, routes_, results)}) {
    results.findings.insert(results.findings.end(), some.begin(), some.end());
  }
  std::ranges::stable_sort(results.findings, {}, &Finding::severity);
  if (series_) results.series = series_->finish(results);
  if (pauses_) results.pauses = pauses_->records();
  if (queues_) results.queue_snapshots = queues_->finish();
}

std::optional<Ending> Simulation::step_until(Time until, const ProgressWatcher& watcher) {
  using Clock = std::chrono::steady_clock;
  constexpr auto kWatchPeriod = std::chrono::milliseconds(100);
  constexpr uint64_t kVisitsBetweenLooks = 4096;
  const Time limit = std::min(until, time_limit(scenario_));
  FlowsWatch flows(scenario_, fabric_);
  auto next_watch = Clock::now() + kWatchPeriod;
  uint64_t next_look = 0;
  for (feed_.feed(); fabric_.step(std::min(limit, skipper_->next_stop())); feed_.feed()) {
    captures_.write_before(fabric_.now());
    deadlocks_.look_if_due();
    if (!feed_.has_more() && flows.are_over() && !applications_.have_plans())
      return Ending::kFlowsOver;
    if (!feed_.has_more() && fabric_.waits_only_for_routes() && !applications_.have_plans())
      return Ending::kStalled;
    if (stall_.is_stalled(feed_.has_more())) return Ending::kStalled;
    const Time before = fabric_.now();
    skipper_->look(std::min(limit, feed_.next_start()));
    if (!watcher || (fabric_.engine().visits() < next_look && fabric_.now() == before)) continue;
    next_look = fabric_.engine().visits() + kVisitsBetweenLooks;
    if (Clock::now() < next_watch) continue;
    if (!watcher(progress())) return std::nullopt;
    next_watch = Clock::now() + kWatchPeriod;
  }
  if (limit < time_limit(scenario_) && fabric_.next_event() != Time::never()) {
    fabric_.skip_to(limit);
    return std::nullopt;
  }
  // With every flow over, collect() turns either into kFlowsOver.
  return fabric_.has_events() ? Ending::kStopTime : Ending::kStalled;
}

Progress Simulation::progress() const {
  double acked = 0;
  for (const Nic* const host : fabric_.hosts())
    acked += static_cast<double>(host->endpoints().acked().count());
  const Time now = std::max(fabric_.now(), survey_.first_start);
  const double of_flows = acked / std::max(survey_.total_bytes, 1.0);
  const std::optional<double> of_jobs = applications_.progress();
  return {now - survey_.first_start,
          std::max(of_jobs && survey_.total_bytes == 0 ? *of_jobs
                                                       : std::min(of_flows, of_jobs.value_or(1)),
                   ratio(now - survey_.first_start, scenario_.stop - survey_.first_start))};
}

}  // namespace rocelab
