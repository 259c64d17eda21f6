#include "skip/steady_rates.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace rocelab {
namespace {

// Noise can hide a trend, so this much of any spread counts as one.
constexpr double kLeastTrend = 0.2;
// Among so many plain flows, some rise or fall throughout by chance.
constexpr size_t kManyFlows = 8;

}  // namespace

SteadyRates::SteadyRates(std::span<const RateSample> flows, Duration window)
    : window_(window), team_of_(flows.size()) {
  std::vector<size_t> fed;
  std::map<NodeId, std::vector<size_t>> plain;
  for (size_t at = 0; at < flows.size(); ++at)
    (flows[at].messages > 0 ? fed : plain[flows[at].destination]).push_back(at);
  std::ranges::stable_sort(fed, {}, [&](size_t at) { return flows[at].mean; });
  team_up_fed(flows, fed);
  for (const auto& entry : plain) team_up_incast(flows, entry.second);
  for (Team& team : teams_) team.judge();
  judge_trends_together();
  Team& all = teams_.emplace_back(Team{.tolerance = 2 * kOfAJob});
  for (const RateSample& flow : flows) all.add(flow);
  all.judge();
}

// Their rates differ by no more than a message or two.
void SteadyRates::team_up_fed(std::span<const RateSample> flows, std::span<const size_t> by_rate) {
  const RateSample* first = nullptr;
  for (const size_t at : by_rate) {
    if (first == nullptr ||
        ratio(flows[at].mean, first->mean) >
            1 + std::min(2 / static_cast<double>(first->messages), 2 * kOfAJob)) {
      first = &flows[at];
      teams_.push_back({.tolerance = kOfAJob});
    }
    teams_.back().add(flows[at]);
    team_of_[at] = teams_.size() - 1;
  }
}

// This is an analysis of variance. If flows had lasting ranks, their means would differ by more
// than their own stretches account for.
void SteadyRates::team_up_incast(std::span<const RateSample> flows,
                                 std::span<const size_t> members) {
  // A flow's completion time can be out by about as much.
  constexpr double kMostScatter = 0.06;
  constexpr double kStretches = RateSample::kStretches;
  const auto count = static_cast<double>(members.size());
  double mean = 0;
  for (const size_t at : members) mean += flows[at].mean.gbps() / count;
  double between = 0;
  double within = 0;
  for (const size_t at : members) {
    between += std::pow(flows[at].mean.gbps() - mean, 2) / count;
    for (const Rate rate : flows[at].rates)
      within += std::pow((rate - flows[at].mean).gbps(), 2) / (count * (kStretches - 1));
  }
  const double scatter = std::sqrt(between) / mean;
  const bool is_a_team = between <= 2 * within / kStretches && scatter <= kMostScatter;
  for (const size_t at : members) {
    if (!is_a_team || at == members[0])
      teams_.push_back({.tolerance = kOfAFlow, .scatter = is_a_team ? scatter : 0});
    teams_.back().add(flows[at]);
    team_of_[at] = teams_.size() - 1;
  }
}

void SteadyRates::Team::add(const RateSample& flow) {
  for (size_t at = 0; at < sums.size(); ++at) sums[at] += flow.rates[at].gbps();
  mean += flow.mean;
  ++flows;
}

void SteadyRates::Team::judge() {
  const auto [least, most] = std::ranges::minmax(sums);
  spread = (most - least) / mean.gbps();
  mean = mean / flows;
  const bool is_one_way = (sums[1] - sums[0]) * (sums[2] - sums[1]) >= 0;
  drift = spread * (is_one_way ? 1 : kLeastTrend);
}

// In noise, a flow's second change tends to undo its first. In a trend it goes on.
void SteadyRates::judge_trends_together() {
  if (teams_.size() < kManyFlows) return;
  double together = 0;
  double apart = 0;
  for (const Team& team : teams_) {
    const double first = team.sums[1] / team.sums[0] - 1;
    const double second = team.sums[2] / team.sums[1] - 1;
    together += first * second;
    apart += (first * first + second * second) / 2;
  }
  const double trend = apart > 0 ? std::clamp(2 * together / apart, kLeastTrend, 1.0) : 1;
  for (Team& team : teams_) team.drift = std::min(team.drift, team.spread * trend);
}

Rate SteadyRates::latest_rate_of(size_t flow) const {
  const Team& team = teams_[team_of_[flow]];
  return (1_Gbps).scaled(team.sums.back() / static_cast<double>(team.flows));
}

// A trend that crosses the spread in one window is on average so far from its start.
double SteadyRates::error_of(size_t flow, Duration skipped) const {
  const auto error = [&](const Team& team) {
    return team.spread / 2 + team.drift * ratio(skipped, window_) * 0.75;
  };
  return std::max(error(teams_[team_of_[flow]]), error(teams_.back()));
}

// It is a random walk, and the worst of many flows is some two deviations out.
double SteadyRates::stray_of(size_t flow, Duration skipped) const {
  return 2 * teams_[team_of_[flow]].scatter * std::sqrt(ratio(window_, std::max(skipped, window_)));
}

Duration SteadyRates::reach() const {
  constexpr double kMostWindows = 1000;
  double windows = kMostWindows;
  for (const Team& team : teams_) {
    const double spare = std::max(team.tolerance - team.spread / 2, 0.0);
    if (spare < team.drift * 0.75 * windows) windows = spare / (team.drift * 0.75);
  }
  return window_.scaled(windows);
}

}  // namespace rocelab
