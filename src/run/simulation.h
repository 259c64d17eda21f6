// One run of a scenario. A process can hold any number of them.
#pragma once

#include <functional>
#include <optional>

#include "fabric/fabric.h"
#include "results/progress.h"
#include "results/results.h"
#include "run/applications.h"
#include "run/captures.h"
#include "run/controllers.h"
#include "run/flow_feed.h"
#include "run/recorders.h"
#include "run/series.h"
#include "run/watches.h"
#include "scenario/scenario.h"
#include "workload/generate.h"

namespace rocelab {

class Skipper;

class Simulation {
 public:
  // Throws an InputError for whatever only a built fabric shows, such as an unreachable pair.
  // `scenario` must outlive the simulation.
  // With 0 threads, it takes as many as would help. They change no result.
  explicit Simulation(const Scenario& scenario, size_t threads = 1);
  ~Simulation();

  // Before the run. Without it, the scenario's captures are not made.
  void capture_into(const std::filesystem::path& folder);
  // Before the run too. It changes no other result.
  void record_series();
  void share_every_turn() { fabric_.engine().share_every_turn(); }
  void time_shards(ShardTimes& times) { fabric_.engine().time_shards(times); }
  // Runs up to that time, or until the watcher says no. It returns false once the run has ended.
  bool advance(Time until, const ProgressWatcher& watcher = {});
  // Carries out the commands that are due now, and nothing else. It returns as advance() does.
  bool run_due_commands();
  // It can be called once. A run that has not ended counts as interrupted.
  Results finish();
  // Only this skips, since nothing can then change the fabric unforeseen.
  Results run(const ProgressWatcher& watcher = {});
  // Whether looking for a leap has ended some window early, and so moved the rest.
  bool has_moved_windows() const;

  std::vector<PccReport> controller_reports() const { return controllers_.reports(); }
  size_t threads() const { return fabric_.engine().shards(); }
  Time first_start() const { return survey_.first_of_any; }
  Fabric& fabric() { return fabric_; }
  const Fabric& fabric() const { return fabric_; }
  Controllers& controllers() { return controllers_; }

 private:
  friend class LiveSimulation;

  struct Room {
    size_t more_flows;  // With any, every host has routes.
    FrameObserver* frames;
  };

  Simulation(const Scenario& scenario, size_t threads, Room room);
  Observers make_observers(FrameObserver* frames);
  bool catching_faults(const std::function<void()>& work);
  std::optional<Ending> step_until(Time until, const ProgressWatcher& watcher);
  void run_on_ideal_fabrics(const ProgressWatcher& watcher);
  Progress progress() const;
  // The first takes the flows' results, and the second all that follows from them.
  Results gather(Ending ending, Time now);
  void conclude(Time now, Results& results);

  const Scenario& scenario_;
  Workload workload_;
  Routes routes_;
  Survey survey_;
  std::vector<uint32_t> shard_of_;
  Controllers controllers_;
  std::optional<PauseRecorder> pauses_;
  std::optional<QueueSampler> queues_;
  CaptureRecorder captures_;
  Fabric fabric_;
  FlowFeed feed_;
  std::unique_ptr<Skipper> skipper_;
  Applications applications_;
  DeadlockWatch deadlocks_;
  StallWatch stall_;
  std::optional<Ending> ending_;
  std::optional<ControllerFault> fault_;
  std::optional<SeriesRecorder> series_;
};

}  // namespace rocelab
