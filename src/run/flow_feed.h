// Gives a fabric its flows a little before they start, and takes their results once they are over.
// So memory follows the flows under way, and not the length of the run.
#pragma once

#include "fabric/fabric.h"
#include "results/results.h"
#include "run/ideal_time.h"
#include "workload/generate.h"

namespace rocelab {

class FlowFeed {
 public:
  // It adds at once all the flows that the scenario lists.
  FlowFeed(const Scenario& scenario, const Workload& workload, Fabric& fabric);

  // Before each step of the fabric.
  void feed() {
    if (next_start_ < fabric_.next_window_end()) draw_more();
  }
  // Draws no more.
  void stop() { next_start_ = Time::never(); }
  Time next_start() const { return next_start_; }
  bool has_more() const { return next_start_ != Time::never(); }

  // Fills in the flows and the background, once. `now` is how far the run got.
  void finish(Time now, Results& results);

 private:
  struct Source {
    PoissonDraw draw;
    FlowId next_id;
  };

  void draw_more();
  void log_what_is_over();
  // Of the flows that are known in it.
  void log_block(size_t block, Time now);
  Duration ideal_of(const FlowSpec& spec, Duration pinned, bool changed_path);
  void forget_ideals_if_changed() {
    if (std::exchange(changes_seen_, fabric_.changes()) != fabric_.changes()) ideals_.reset();
  }

  const Scenario& scenario_;
  const Workload& workload_;
  Fabric& fabric_;
  std::vector<Source> sources_;
  Time next_start_ = Time::never();
  size_t drawn_since_logging_ = 0;
  std::optional<IdealTimes> ideals_;
  uint64_t changes_seen_ = 0;
  FlowLog log_;
  std::optional<BackgroundTotals> background_;
};

}  // namespace rocelab
