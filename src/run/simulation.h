// One run of a scenario. A process can hold any number of them.
#pragma once

#include <functional>
#include <optional>

#include "fabric/fabric.h"
#include "run/captures.h"
#include "run/controllers.h"
#include "run/recorders.h"
#include "run/results.h"
#include "run/series.h"
#include "run/watches.h"
#include "scenario/scenario.h"
#include "traffic/generate.h"

namespace rocelab {

struct Progress {
  Duration simulated;   // Since the first flow started.
  double fraction = 0;  // An estimate.
};

// Called about ten times a second. Returning false interrupts the run.
using ProgressWatcher = std::function<bool(const Progress&)>;

class Simulation {
 public:
  // Throws an InputError for whatever only a built fabric shows, such as an unreachable pair.
  // `scenario` must outlive the simulation.
  explicit Simulation(const Scenario& scenario);

  // Before the run. Without it, the scenario's captures are not made.
  void capture_into(const std::filesystem::path& folder);
  // Before the run too. It changes no other result.
  void record_series();
  // Runs to the end, once.
  Results run(const ProgressWatcher& watcher = {});

  std::vector<PccReport> controller_reports() const { return controllers_.reports(); }
  const Fabric& fabric() const { return fabric_; }

 private:
  Observers make_observers();
  Ending advance(const ProgressWatcher& watcher);
  Progress progress() const;

  const Scenario& scenario_;
  Workload workload_;
  Routes routes_;
  Controllers controllers_;
  std::optional<PauseRecorder> pauses_;
  std::optional<QueueSampler> queues_;
  CaptureRecorder captures_;
  Fabric fabric_;
  DeadlockWatch deadlocks_;
  std::optional<SeriesRecorder> series_;
  std::vector<Finding> foreseen_;  // From the configuration alone.
  Time first_start_ = Time::never();
  double total_bytes_ = 0;
};

inline Results run(const Scenario& scenario) { return Simulation(scenario).run(); }

}  // namespace rocelab
