#include "run/job_replays.h"

#include <algorithm>

#include "results/flow_log.h"
#include "workload/reuse/ideal_reuse.h"

namespace rocelab {
namespace {

Rate offered_by_nics(const std::vector<FlowId>& flows, const std::vector<IdealRoute>& routes) {
  std::set<uint32_t> seen;
  Rate out;
  Rate in;
  for (const FlowId flow : flows) {
    if (seen.insert(routes[flow].out).second) out += routes[flow].out_speed;
    if (seen.insert(routes[flow].in).second) in += routes[flow].in_speed;
  }
  return std::min(out, in);
}

}  // namespace

bool JobReplays::run(const JobTimes& real, std::vector<bool> spreads, bool has_queued,
                     const GoesOn& goes_on) {
  steps_ = real.steps;
  spreads_ = std::move(spreads);
  has_queued_ = has_queued;
  // A job that keeps to NVLink can lose time only to another.
  if (planned_.job->ideal || (planned_.plan->flows.empty() && scenario_.traffic.size() == 1)) {
    replays_[kIdeal].times = real;
    return run_evened(goes_on);
  }
  const std::vector<IdealRoute> routes = ideal_routes_of(planned_, scenario_, baselines_);
  std::optional<JobTimes> ideal = replay(planned_, routes, goes_on);
  if (!ideal) return false;
  replays_[kIdeal].times = std::move(*ideal);
  return (routes.empty() || run_on_links(real, routes, goes_on)) && run_evened(goes_on);
}

// Steps are alike, so those after the second are taken to last as long as it.
std::optional<JobTimes> JobReplays::replay(const PlannedJob& planned,
                                           std::vector<IdealRoute> routes,
                                           const GoesOn& goes_on) const {
  Nvlinks nvlinks;
  std::optional<IdealReuse> reuse;
  if (reuses_) reuse.emplace(routes);
  JobRun again(
      *planned.job, *planned.plan, nvlinks,
      {.steps = std::min<int64_t>(steps_, 2), .middleman = reuse ? &reuse->reuse() : nullptr});
  if (!IdealFabric(again, std::move(routes)).run(Time::never(), goes_on)) return std::nullopt;
  JobTimes times = again.times();
  if (times.steps < 2) return times;
  const Duration first = again.first_step_end() - planned.job->start;
  const Duration second = times.step * 2 - first;
  times.step = second + (first - second) / steps_;
  return times;
}

// A network that is the same as the one before is not run, nor is any if there is no cost to share.
// Where nothing queued no link is called crowded, so only a faulty one needs replays.
bool JobReplays::run_on_links(const JobTimes& real, const std::vector<IdealRoute>& ideal,
                              const GoesOn& goes_on) {
  links_ = std::make_unique<JobLinks>(scenario_, baselines_.routes(), planned_.job->start, real.end,
                                      usual_links_of(planned_, scenario_, baselines_));
  const bool has_cost = real.step - replays_[kIdeal].times.step >= real.step.scaled(kLeastShare);
  const bool is_faulty = has_cost && links_->has_faulty_links();
  std::vector<IdealRoute> before = ideal;
  std::vector<IdealRoute> hashed;
  for (const Network network : {kSpread, kHashed, kLong, kDegraded}) {
    replays_[network].times = replays_[network - 1U].times;
    const bool may_be_crowded = has_cost && has_queued_ && network <= kHashed;
    if (!may_be_crowded && !(is_faulty && network >= kHashed)) continue;
    std::vector<IdealRoute> routes = lay_out(network, ideal, real);
    if (network == kHashed) hashed = routes;
    if (routes == before) continue;
    before = routes;
    std::optional<JobTimes> times = replay(planned_, std::move(routes), goes_on);
    if (!times) return false;
    if (times->steps > 0) replays_[network].times = std::move(*times);
  }
  return !is_faulty || run_mended(real, std::move(hashed), goes_on);
}

bool JobReplays::meets_a_faulty_link(FlowId flow) const {
  const FlowSpec& spec = planned_.plan->flows[flow].spec;
  for (const bool is_reply : {false, true}) {
    for (const JobLinks::Stage& stage : links_->stages_of(spec, spreads_[flow], false, is_reply)) {
      for (const LinkEnd port : stage)
        if (links_->is_slow(port) || links_->is_long(port) || links_->has_failed(port)) return true;
    }
  }
  const Duration without = replays_[kHashed].times.flows[flow].busy;
  return replays_[kDegraded].times.flows[flow].busy > without.scaled(1.05);
}

// A faulty link can hide what held others back, which would show again once it was mended.
bool JobReplays::run_mended(const JobTimes& real, std::vector<IdealRoute> hashed,
                            const GoesOn& goes_on) {
  uint32_t ports = 0;
  for (const IdealRoute& route : hashed) ports = std::max({ports, route.out + 1, route.in + 1});
  ports += static_cast<uint32_t>(replays_[kHashed].pools.size());
  bool is_any_held = false;
  for (FlowId flow = 0; flow < hashed.size(); ++flow) {
    const auto [posted, busy] = real.flows[flow];
    touched_.push_back(!posted.is_zero() && meets_a_faulty_link(flow));
    if (touched_.back() || posted.is_zero() || is_for_signals(planned_.plan->flows[flow].spec) ||
        busy <= replays_[kHashed].times.flows[flow].busy.scaled(1.1))
      continue;
    IdealRoute& route = hashed[flow];
    const Bytes on_wire = posted + route.overhead * divide_up(posted, route.mtu);
    if (rate_of(on_wire, busy).is_zero()) continue;
    route.between.push_back({ports++, rate_of(on_wire, busy)});
    is_any_held = true;
  }
  if (!is_any_held || std::ranges::count(touched_, true) == 0) return true;
  mended_ = replay(planned_, std::move(hashed), goes_on);
  if (!mended_) return false;
  if (mended_->steps == 0) mended_.reset();
  return true;
}

// A message that is spread has arrived once its frames on the longest path have.
Duration JobReplays::extra_delay_of(FlowId flow, bool after_failures, bool is_reply) const {
  Duration sum;
  for (const JobLinks::Stage& stage : links_->stages_of(planned_.plan->flows[flow].spec,
                                                        spreads_[flow], after_failures, is_reply)) {
    Duration most;
    for (const LinkEnd port : stage) most = std::max(most, links_->extra_delay_of(port));
    sum += most;
  }
  return sum;
}

// A switch that routes adaptively fills each of its own ports. Whoever else spreads frames cannot
// see which link is slow, and gives it as many as the rest.
Rate JobReplays::speed_of_stage(const JobLinks::Stage& stage, Network network) const {
  Rate sum;
  Rate least = Rate::max();
  for (const LinkEnd port : stage) {
    const Rate speed = network == kDegraded ? links_->speed_of(port) : links_->usual_speed_of(port);
    sum += speed;
    least = std::min(least, speed);
  }
  const NodeId node = stage.front().node;
  const bool adapts = node == stage.back().node && scenario_.topology.node(node).is_switch &&
                      scenario_.switch_at(node).qos.adaptive_routing;
  return adapts || network == kSpread ? sum : least * std::ssize(stage);
}

std::vector<IdealRoute> JobReplays::lay_out(Network network, std::vector<IdealRoute> routes,
                                            const JobTimes& real) {
  std::map<JobLinks::Stage, std::vector<FlowId>> crossing;
  uint32_t ports = 0;
  for (FlowId flow = 0; flow < routes.size(); ++flow) {
    IdealRoute& route = routes[flow];
    ports = std::max({ports, route.out + 1, route.in + 1});
    const FlowSpec& spec = planned_.plan->flows[flow].spec;
    if (real.flows[flow].posted.is_zero()) continue;
    const std::vector<JobLinks::Stage> stages =
        links_->stages_of(spec, network == kSpread || spreads_[flow], network == kDegraded);
    if (stages.empty()) continue;
    if (network == kDegraded) {
      route.out_speed = std::min(route.out_speed, links_->speed_of(stages.front()[0]));
      route.in_speed = std::min(route.in_speed, links_->speed_of(stages.back()[0]));
    }
    if (network >= kLong) {
      route.there += extra_delay_of(flow, network == kDegraded, false);
      route.back += extra_delay_of(flow, network == kDegraded, true);
    }
    // Notes of a few bytes crowd no link, and would each have to be followed across it.
    if (is_for_signals(spec)) continue;
    for (size_t hop = 1; hop + 1 < stages.size(); ++hop) crossing[stages[hop]].push_back(flow);
  }
  JobReplay& replay = replays_[network];
  replay.pools_of_flow.resize(routes.size());
  for (auto& [stage, flows] : crossing) {
    const Rate speed = speed_of_stage(stage, network);
    const Rate offered = offered_by_nics(flows, routes);
    if (offered <= speed) continue;
    const auto pool = static_cast<uint32_t>(replay.pools.size());
    for (const FlowId flow : flows) {
      routes[flow].between.push_back({ports + pool, speed});
      replay.pools_of_flow[flow].push_back(pool);
    }
    replay.pools.push_back({stage, speed, offered, std::move(flows)});
  }
  return routes;
}

bool JobReplays::run_evened(const GoesOn& goes_on) {
  const GraphJob& job = *planned_.job;
  if (std::ranges::max(job.ranks, {}, &RankProgram::slowness).slowness > 1) {
    GraphJob even = job;
    for (RankProgram& rank : even.ranks) rank.slowness = std::min(rank.slowness, 1.0);
    without_stragglers_ = step_of(std::move(even), goes_on);
    if (!without_stragglers_) return false;
  }
  const auto is_even = [](const RankGroup& group) {
    return std::ranges::adjacent_find(group.loads, std::not_equal_to()) == group.loads.end();
  };
  if (std::ranges::all_of(job.groups, is_even)) return true;
  GraphJob even = job;
  for (RankGroup& group : even.groups) group.loads.clear();
  with_even_experts_ = step_of(std::move(even), goes_on);
  return with_even_experts_.has_value();
}

// Its messages may have other sizes, so it needs queue pairs of its own.
std::optional<Duration> JobReplays::step_of(GraphJob job, const GoesOn& goes_on) const {
  Scenario alone = scenario_;
  alone.traffic = {{std::make_shared<const GraphJob>(std::move(job)), planned_.position}};
  const Workload workload = generate_workload(alone);
  const PlannedJob& planned = workload.jobs[0];
  const std::optional<JobTimes> times =
      replay(planned, ideal_routes_of(planned, scenario_, baselines_), goes_on);
  return times ? std::optional(times->step) : std::nullopt;
}

}  // namespace rocelab
