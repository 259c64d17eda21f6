#include "api/run.h"

#include "formats/scenario/skip.h"
#include "report/provenance.h"
#include "report/skip_report.h"
#include "run/fault_cost.h"
#include "run/simulation.h"

namespace rocelab {

ScenarioRun::ScenarioRun(LoadedScenario loaded, const Options& options)
    : loaded_(std::move(loaded)) {
  size_t threads = run_whole(options);
  if (options.without_faults != nullptr && !add_fault_cost(options, *options.without_faults)) {
    take_exact_path(loaded_, "a cost of faults that is within the error of skipping");
    Scenario without_faults = *options.without_faults;
    without_faults.skip = Skip::kExact;
    threads = run_whole(options);
    add_fault_cost(options, without_faults);
  }
  if (!options.folder) warn_of_captures(scenario(), results_);
  add_skip_findings(scenario(), results_);
  add_input_findings(loaded_, results_);
  cost_ = options.stopwatch.cost(threads);
  summary_ = summary_json(scenario(), results_, cost_);
}

// It returns the number of threads that were used.
size_t ScenarioRun::run_whole(const Options& options) {
  Attempt first = simulate(options, options.threads, true);
  // A fault ends a window halfway, and how far the other nodes had got depends on their threads. A
  // fabric that is stuck is found so between windows. Leaps move those, and must change no result.
  const bool has_fault = first.results.ending == Ending::kControllerFault;
  const bool is_stuck =
      !first.results.deadlocks.empty() ||
      (first.results.ending == Ending::kStalled && first.results.totals.pause_frames > 0);
  const bool is_moved = first.has_moved_windows && !first.results.skipping.is_approximate() &&
                        (has_fault || is_stuck);
  if (is_moved || (has_fault && first.threads > 1)) {
    Attempt again = simulate(options, has_fault ? 1 : first.threads, !is_moved);
    if (again.results.ending != Ending::kInterrupted) first = std::move(again);
  }
  results_ = std::move(first.results);
  return first.threads;
}

ScenarioRun::Attempt ScenarioRun::simulate(const Options& options, size_t threads, bool may_skip) {
  Simulation simulation(scenario(), threads);
  if (options.writes_files) files_.emplace(options.folder, loaded_);
  if (options.folder) simulation.capture_into(files_->folder_for_captures());
  if (options.folder || options.records_series) simulation.record_series();
  if (options.on_start) options.on_start();
  if (!may_skip) simulation.advance(Time::never(), options.watcher);
  Results results = may_skip ? simulation.run(options.watcher) : simulation.finish();
  return {std::move(results), simulation.threads(), simulation.has_moved_windows()};
}

// A run that was cut off would be compared with a whole one, and so is not compared at all.
// It returns false, and adds nothing, if the cost would drown in the error of skipping.
bool ScenarioRun::add_fault_cost(const Options& options, const Scenario& without_faults) {
  const auto is_cut_off = [](const Results& results) {
    return results.ending == Ending::kInterrupted || results.ending == Ending::kControllerFault;
  };
  std::string obstacle = "this run did not reach its end";
  if (!is_cut_off(results_)) {
    const Results without = Simulation(without_faults, options.threads).run(options.watcher);
    if (!is_cut_off(without)) {
      FaultCost cost = fault_cost_of(results_, without);
      if (const auto error = joint_skip_error(results_.skipping, without.skipping)) {
        if (drowns_in(cost, *error)) return false;
        results_.findings.push_back(approximate_cost_finding(*error));
      }
      results_.fault_cost = std::move(cost);
      return true;
    }
    obstacle = without.ending == Ending::kInterrupted
                   ? "the run without them was interrupted"
                   : "a controller failed in the run without them";
  }
  results_.findings.push_back({"fault-cost-unknown", Severity::kWarning, "run",
                               "The faults' cost is unknown, since " + obstacle + "."});
  return true;
}

LoadedScenario read_without_faults(const TextFile& file, ScenarioChanges changes) {
  changes.edit = [edit = std::move(changes.edit)](Value& root, Inputs& inputs) {
    if (edit) edit(root, inputs);
    if (root.at("faults").items.empty()) {
      throw InputError(root.position, "this scenario has no faults, so they have no cost",
                       "Add one, like 'faults: [{link: [h1, sw0], drop: 0.1%}]'.");
    }
    root.erase("faults");
  };
  return read_scenario(file, changes);
}

std::string ScenarioRun::write_files() {
  loaded_.resolved_yaml += origin_yaml(origin_of(loaded_, results_));
  return files_->write(results_, summary_);
}

Results run(const Scenario& scenario) { return Simulation(scenario).run(); }

BuiltScenario build_only(const Scenario& scenario) {
  const Simulation simulation(scenario);
  const FlowTable& flows = simulation.fabric().flows();
  return {simulation.controller_reports(), !flows.connections().empty() && flows.has(0)
                                               ? flows.connections()[0].baseline.base_rtt
                                               : Duration()};
}

void warn_of_captures(const Scenario& scenario, Results& results) {
  if (scenario.captures.empty()) return;
  results.findings.push_back(
      {"input-ignored", Severity::kWarning, to_string(scenario.captures[0].position),
       "Nothing was captured, since captures go into a single run's output folder. Add -o DIR to "
       "'rocelab run'."});
}

}  // namespace rocelab
