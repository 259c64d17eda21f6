// A run from its scenario to its summary and files, for the command line, studies and the library.
#pragma once

#include <chrono>
#include <optional>

#include "formats/scenario/file.h"
#include "report/output_files.h"
#include "report/summary.h"
#include "results/progress.h"

namespace rocelab {

class ScenarioRun {
 public:
  struct Options {
    size_t threads = 1;  // 0 is as many as help.
    bool records_series = false;
    // Into the folder, or without one to wherever an ns-3 config says.
    bool writes_files = false;
    std::optional<std::filesystem::path> folder{};
    // With it, the results have the cost of the faults against a run of this.
    const Scenario* without_faults = nullptr;
    // When all input has been checked, and before any thread starts.
    std::function<void()> on_start{};
    ProgressWatcher watcher{};
    Stopwatch stopwatch{};
  };

  // It runs the scenario, or throws an InputError before it begins.
  ScenarioRun(LoadedScenario loaded, const Options& options);
  ScenarioRun(const ScenarioRun&) = delete;
  ScenarioRun& operator=(const ScenarioRun&) = delete;

  const Scenario& scenario() const { return loaded_.scenario; }
  const Results& results() const { return results_; }
  const RunCost& cost() const { return cost_; }
  const std::string& summary() const { return summary_; }

  // These two are for a run that writes files. See OutputFiles.
  std::string write_files();
  const std::string& notes() const { return files_->notes(); }

 private:
  struct Attempt {
    Results results;
    size_t threads;
    bool has_moved_windows;
  };

  Attempt simulate(const Options& options, size_t threads, bool may_skip);
  size_t run_whole(const Options& options);
  bool add_fault_cost(const Options& options, const Scenario& without_faults);

  LoadedScenario loaded_;
  std::optional<OutputFiles> files_;
  Results results_;
  RunCost cost_;
  std::string summary_;
};

// The same scenario with no `faults`. It throws an InputError if it has none anyway.
LoadedScenario read_without_faults(const TextFile& file, ScenarioChanges changes);

// It runs on one thread, and writes nothing.
Results run(const Scenario& scenario);

// What building a scenario's fabric shows, without running it.
struct BuiltScenario {
  std::vector<PccReport> controllers;
  Duration base_rtt;  // Of its first flow, if that is listed and not drawn at random.
};

// It throws an InputError for whatever would keep the scenario from running.
BuiltScenario build_only(const Scenario& scenario);

// For a run that has nowhere to write captures.
void warn_of_captures(const Scenario& scenario, Results& results);

}  // namespace rocelab
