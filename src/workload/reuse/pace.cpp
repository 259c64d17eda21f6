#include "workload/reuse/pace.h"

#include <cmath>
#include <utility>

namespace rocelab {
namespace {

constexpr double kLeastLikelyLot = 0.08;

Duration sum_of_effort(const Effort& effort) {
  Duration all = 1_ps;
  for (const Duration time : effort) all += time;
  return all;
}

LotShares shares_of_effort(const Effort& effort) {
  LotShares shares{};
  for (const Lot lot : kLots) shares.of(lot) = ratio(effort.of(lot), sum_of_effort(effort));
  return shares;
}

}  // namespace

RecentLots::RecentLots() {
  for (const Lot lot : kLots) shares_.of(lot).of(lot) = 1;
}

void RecentLots::note(Lot first, const Effort& effort) {
  constexpr double kWeightOfLast = 0.4;
  const LotShares last = shares_of_effort(effort);
  LotShares& shares = shares_.of(first);
  for (const Lot lot : kLots) shares.of(lot) += (last.of(lot) - shares.of(lot)) * kWeightOfLast;
}

double TransferPace::progress_of(const Effort& effort) const {
  double progress = 0;
  for (const Lot lot : kLots) progress += ratio(effort.of(lot), whole(lot));
  return progress;
}

// One that was never checked may be out by its whole length. Two samples that agree to the
// picosecond say little of a third that begins a little differently. Where controllers act, misses
// are large but of either sign, so they partly cancel if both the samples and the transfers that
// it would take to put a step out are many.
double TransferPace::error(Lot lot) const {
  constexpr double kLeastError = 0.002;
  if (!is_checked(lot)) return 1;
  const double many = std::min(evidence_.of(lot), ratio(tolerance_, whole(lot)));
  const double margin = lot < Lot::kCrowded ? 1.25 : std::clamp(2.5 / std::sqrt(many), 0.25, 2.0);
  // A recovery passes through every pace down to the free one, whatever its samples caught.
  const double unseen = lot == Lot::kRecovering ? (1 - ratio(least_, whole(lot))) / 4 : 0;
  return kLeastError + std::max(margin * misses_.of(lot),
                                whole(lot) > whole(Lot::kAlone).scaled(1.1) ? unseen : 0);
}

double TransferPace::likely_error(const LotShares& lots) const {
  double mean = 0;
  for (const Lot lot : kLots) mean += lots.of(lot) * error(lot);
  return mean;
}

bool TransferPace::is_checked(const LotShares& lots) const {
  return std::ranges::all_of(
      kLots, [&](Lot lot) { return lots.of(lot) < kLeastLikelyLot || is_checked(lot); });
}

double TransferPace::wait_for_sample(const LotShares& lots) const {
  double wait = 0;
  for (const Lot lot : kLots)
    if (lots.of(lot) >= kLeastLikelyLot) wait = std::max(wait, reuses_.of(lot) / allowed_.of(lot));
  return sampling_ == 0 ? wait : 0;
}

void TransferPace::borrow(const TransferPace& other, double scale) {
  for (const Lot lot : kLots) whole_.of(lot) = other.whole(lot).scaled(scale);
  is_known_ = true;
}

void TransferPace::count_reuse(const Effort& effort) {
  const LotShares shares = shares_of_effort(effort);
  for (const Lot lot : kLots) reuses_.of(lot) += shares.of(lot);
}

// The paces move towards the nearest that would have forecast this sample (Kaczmarz, 1937).
bool TransferPace::learn(const Effort& effort, Time start, Time end) {
  constexpr double kCloseMiss = 0.03;
  const Duration all = sum_of_effort(effort);
  if (!std::exchange(is_known_, true)) {
    whole_.fill(all);
    learnt_until_.fill(end);
    return false;
  }
  const LotShares shares = shares_of_effort(effort);
  const double progress = progress_of(effort);
  const double miss = std::abs(progress - 1);
  double norm = 0;
  for (const double share : shares) norm += share * share;
  for (const Lot lot : kLots) {
    const double share = shares.of(lot);
    if (share < kLeastLikelyLot / 4) continue;
    const double least_gain = lot < Lot::kCrowded ? 0.5 : 0.1;
    const double gain = is_checked(lot) ? std::max(1 / (2 + evidence_.of(lot) / 4), least_gain) : 1;
    const double pace = ratio(all, whole(lot));
    const double step = (1 - progress) * share / norm * gain;
    whole_.of(lot) =
        std::max(all.scaled(1 / std::max(pace + step, pace / 4)), std::min(least_, all));
    // A replica that ran beside the last sample has only been told its answer.
    double& misses = misses_.of(lot);
    const bool is_replica = start < std::exchange(learnt_until_.of(lot), end);
    if (is_replica && (lot < Lot::kCrowded || !is_checked(lot)) && miss <= misses) continue;
    // A miss counts at once, and is forgotten slowly.
    misses += (miss - misses) * std::max(share * gain * (miss > misses ? 1.2 : 0.5),
                                         share / (share + evidence_.of(lot)));
    evidence_.of(lot) += is_replica ? share / 4 : share;
    if (is_checked(lot))
      allowed_.of(lot) =
          std::max(allowed_.of(lot), (reuses_.of(lot) + 4) * (miss < kCloseMiss ? 32 : 4));
  }
  return true;
}

}  // namespace rocelab
