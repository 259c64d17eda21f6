#include "run/fault_cost.h"

#include <algorithm>
#include <limits>

namespace rocelab {
namespace {

Duration time_or_longest(const FlowResult& flow) {
  return flow.finished() ? flow.lifetime() : Duration::max();
}

FaultCost::Took if_it_ended(Duration time) {
  return time == Duration::max() ? std::nullopt : std::optional(time);
}

FaultCost::Side side_of_cost(const Results& results, std::vector<Duration> times) {
  const Totals& totals = results.totals;
  FaultCost::Side side{.digest = results.digest,
                       .length = results.end - results.start,
                       .goodput = totals.goodput,
                       .drops = totals.drops,
                       .retransmitted_packets = totals.retransmitted_packets,
                       .timeouts = totals.timeouts,
                       .pause_frames = totals.pause_frames};
  for (const FlowResult& flow : results.flows) side.delivered += flow.delivered;
  for (const CollectiveResult& collective : results.collectives)
    side.collectives.push_back(collective.time);
  for (const JobResult& job : results.jobs)
    side.steps.push_back(job.is_finished ? FaultCost::Took(job.real.step) : std::nullopt);
  if (times.empty()) return side;
  std::ranges::sort(times);
  side.finished_flows = std::ranges::lower_bound(times, Duration::max()) - times.begin();
  side.median = if_it_ended(times[times.size() / 2]);
  side.p99 = if_it_ended(times[times.size() * 99 / 100]);
  side.longest = if_it_ended(times.back());
  return side;
}

bool is_any_slowed(const std::vector<FaultCost::Took>& with,
                   const std::vector<FaultCost::Took>& without, double share) {
  for (size_t i = 0; i < with.size(); ++i) {
    const FaultCost::Took faulty = with[i];
    const FaultCost::Took healthy = without[i];
    if (healthy && (!faulty || *faulty > healthy->scaled(1 + share))) return true;
  }
  return false;
}

}  // namespace

FaultCost fault_cost_of(const Results& with, const Results& without) {
  constexpr double kNoticeable = 1.01;
  FaultCost cost;
  std::vector<Duration> times_with;
  std::vector<Duration> times_without;
  double worst = kNoticeable;
  for (size_t id = 0; id < with.flows.size(); ++id) {
    const FlowResult& faulty = with.flows[id];
    const FlowResult& healthy = without.flows[id];
    if (!faulty.is_sized() || (!faulty.started() && !healthy.started())) continue;
    times_with.push_back(time_or_longest(faulty));
    times_without.push_back(time_or_longest(healthy));
    if (!healthy.finished()) continue;
    const double factor = faulty.finished() ? ratio(faulty.lifetime(), healthy.lifetime())
                                            : std::numeric_limits<double>::infinity();
    cost.lost_flows += faulty.finished() ? 0 : 1;
    cost.slower_flows += factor > kNoticeable ? 1 : 0;
    if (factor <= worst) continue;
    worst = factor;
    cost.worst_flow = FaultCost::Flow{id, if_it_ended(times_with.back()), healthy.lifetime()};
  }
  cost.compared_flows = std::ssize(times_with);
  cost.with = side_of_cost(with, std::move(times_with));
  cost.without = side_of_cost(without, std::move(times_without));
  return cost;
}

std::optional<SkipError> joint_skip_error(const Skipping& with, const Skipping& without) {
  if (!with.is_approximate() && !without.is_approximate()) return std::nullopt;
  const SkipError first = skip_error_of(with);
  const SkipError second = skip_error_of(without);
  return SkipError{first.time + second.time, first.completion + second.completion};
}

// It judges the figure that the cost is told by: steps, or else flows, collectives or goodput.
bool drowns_in(const FaultCost& cost, const SkipError& error) {
  if (!error.is_measured()) return true;
  if (!cost.with.steps.empty())
    return !is_any_slowed(cost.with.steps, cost.without.steps, error.time);
  if (cost.without.finished_flows > 0) {
    return !cost.worst_flow ||
           !is_any_slowed({cost.worst_flow->with}, {cost.worst_flow->without}, error.completion);
  }
  if (!cost.with.collectives.empty())
    return !is_any_slowed(cost.with.collectives, cost.without.collectives, error.time);
  return cost.without.goodput.gbps() <= cost.with.goodput.gbps() * (1 + error.time);
}

}  // namespace rocelab
