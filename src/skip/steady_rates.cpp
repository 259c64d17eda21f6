#include "skip/steady_rates.h"

#include <algorithm>
#include <numeric>

namespace rocelab {
namespace {

// Noise can hide a trend, so this much of any spread counts as one.
constexpr double kLeastTrend = 0.2;
// Among so many plain flows, some rise or fall throughout by chance.
constexpr size_t kManyFlows = 8;

}  // namespace

SteadyRates::SteadyRates(std::span<const RateSample> flows, Duration window)
    : window_(window), team_of_(flows.size()) {
  form_teams(flows);
  for (Team& team : teams_) team.judge();
  judge_trends_together();
  Team& all = teams_.emplace_back(Team{.tolerance = 2 * kOfAJob});
  for (const RateSample& flow : flows) all.add(flow);
  all.judge();
}

void SteadyRates::form_teams(std::span<const RateSample> flows) {
  std::vector<size_t> order(flows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](size_t at) { return std::pair(flows[at].messages > 0, flows[at].mean); });
  const RateSample* first = nullptr;
  for (const size_t at : order) {
    const RateSample& flow = flows[at];
    const bool joins = first != nullptr && first->messages > 0 &&
                       ratio(flow.mean, first->mean) <=
                           1 + std::min(2 / static_cast<double>(first->messages), 2 * kOfAJob);
    if (!joins) {
      first = &flow;
      teams_.push_back({.tolerance = flow.messages > 0 ? kOfAJob : kOfAFlow});
    }
    teams_.back().add(flow);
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
