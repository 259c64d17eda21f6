#include "workload/reuse/pace.h"

#include <cmath>
#include <utility>

namespace rocelab {
namespace {

Duration sum_of_effort(const Effort& effort) {
  Duration all = 1_ps;
  for (const Duration time : effort) all += time;
  return all;
}

ByLot<double> shares_of_effort(const Effort& effort) {
  ByLot<double> shares{};
  for (size_t lot = 0; lot < effort.size(); ++lot) shares[lot] = ratio(effort[lot], sum_of_effort(effort));
  return shares;
}

}  // namespace

void RecentLots::note(const Effort& effort) {
  constexpr double kWeightOfLast = 0.25;
  const ByLot<double> shares = shares_of_effort(effort);
  for (size_t lot = 0; lot < shares.size(); ++lot) shares_[lot] += (shares[lot] - shares_[lot]) * kWeightOfLast;
}

bool RecentLots::is_likely(size_t lot, Lot first) const {
  constexpr double kLeastLikely = 0.08;
  return static_cast<Lot>(lot) == first || shares_[lot] > kLeastLikely;
}

double TransferPace::progress_of(const Effort& effort) const {
  double progress = 0;
  for (size_t lot = 0; lot < effort.size(); ++lot) progress += ratio(effort[lot], whole_[lot]);
  return progress;
}

// One that was never checked may be out by its whole length. Two samples that agree to the
// picosecond say little of a third that begins a little differently.
double TransferPace::error(Lot lot) const {
  constexpr double kLeastError = 0.002;
  constexpr double kMargin = 1.25;
  return is_checked_.of(lot) ? kLeastError + kMargin * misses_.of(lot) : 1;
}

double TransferPace::likely_error(Lot lot, const RecentLots& recent) const {
  double mean = 0;
  for (size_t each = 0; each < misses_.size(); ++each)
    mean += recent.share_of(each) * error(static_cast<Lot>(each));
  return std::max(mean, error(lot));
}

bool TransferPace::is_checked(Lot lot, const RecentLots& recent) const {
  for (size_t each = 0; each < is_checked_.size(); ++each)
    if (recent.is_likely(each, lot) && !is_checked_[each]) return false;
  return true;
}

double TransferPace::wait_for_sample(Lot lot, const RecentLots& recent) const {
  double wait = 0;
  for (size_t each = 0; sampling_ == 0 && each < reuses_.size(); ++each)
    if (recent.is_likely(each, lot)) wait = std::max(wait, reuses_[each] / allowed_[each]);
  return wait;
}

void TransferPace::borrow(const TransferPace& other, double scale) {
  for (size_t lot = 0; lot < whole_.size(); ++lot) whole_[lot] = other.whole_[lot].scaled(scale);
  is_known_ = true;
}

void TransferPace::count_reuse(const Effort& effort) {
  const ByLot<double> shares = shares_of_effort(effort);
  for (size_t lot = 0; lot < shares.size(); ++lot) reuses_[lot] += shares[lot];
}

// The paces move towards the nearest that would have forecast this sample (Kaczmarz, 1937).
bool TransferPace::learn(const Effort& effort) {
  constexpr double kLeastShare = 0.2;
  constexpr double kCloseMiss = 0.03;
  const Duration all = sum_of_effort(effort);
  const ByLot<double> shares = shares_of_effort(effort);
  if (!std::exchange(is_known_, true)) {
    whole_.fill(all);
    return false;
  }
  const double progress = progress_of(effort);
  const double miss = std::abs(progress - 1);
  double norm = 0;
  for (const double share : shares) norm += share * share;
  for (size_t lot = 0; lot < effort.size(); ++lot) {
    if (shares[lot] == 0) continue;
    const double pace = ratio(all, whole_[lot]);
    const double step = (1 - progress) * shares[lot] / norm * (is_checked_[lot] ? 0.5 : 1);
    whole_[lot] = std::max(all.scaled(1 / std::max(pace + step, pace / 4)), std::min(least_, all));
    if (shares[lot] < kLeastShare) continue;
    // A miss counts at once, and is forgotten slowly.
    const double weight = !is_checked_[lot] ? 1 : miss > misses_[lot] ? 0.6 : 0.25;
    misses_[lot] += (miss - misses_[lot]) * weight;
    is_checked_[lot] = true;
    allowed_[lot] = std::max(allowed_[lot], (reuses_[lot] + 4) * (miss < kCloseMiss ? 32 : 4));
  }
  return true;
}

}  // namespace rocelab
