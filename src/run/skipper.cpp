#include "run/skipper.h"

#include "run/skip_errors.h"

namespace rocelab {

Skipper::Skipper(const Scenario& scenario, const Workload& workload, Fabric& fabric)
    : scenario_(scenario), fabric_(fabric) {
  const auto may_reuse = [&](const PlannedJob& planned) {
    return !planned.job->ideal && is_reusable(*planned.job, scenario);
  };
  if (std::ranges::any_of(workload.jobs, may_reuse)) reused_.emplace(scenario, workload, fabric);
}

void Skipper::allow() {
  const bool may_approximate = scenario_.skip == Skip::kSteady;
  if (fabric_.shards()[0].observers.queues != nullptr) {
    obstacle_ = "the log of queues needs every packet";
  } else if (scenario_.log_events_of) {
    obstacle_ = "the log of events needs every packet";
  } else if (may_approximate) {
    leaps_.emplace(fabric_, true);
    if (reused_) reused_->allow();
  } else if (scenario_.skip == Skip::kExact && !scenario_.outlasts_its_flows()) {
    // One that would outlast its flows is ended between windows, which a leap moves.
    leaps_.emplace(fabric_, false);
  }
}

void Skipper::stop(Time now) {
  if (reused_) reused_->stop(now, skipping_);
}

void Skipper::add_to(Results& results, std::vector<const TransferReuse*> on_ideal) const {
  results.skipping = skipping_;
  if (scenario_.skip != Skip::kSteady) return;
  if (reused_) on_ideal.push_back(&reused_->reuse());
  add_skip_errors(leaps_ ? *leaps_->doubts() : SteadyDoubts(), on_ideal, results);
  if (!obstacle_.empty()) results.skipping.obstacle = obstacle_;
}

}  // namespace rocelab
