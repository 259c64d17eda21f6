#include "workload/reuse/pace.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace rocelab {

// Two that agree to the picosecond say little of a third that begins a little differently.
double TransferPace::error(bool is_shared) const {
  constexpr double kLeastError = 0.002;
  constexpr double kMargin = 1.5;
  const size_t kind = is_shared ? 1 : 0;
  return is_checked_[kind] ? kLeastError + kMargin * misses_[kind] : misses_[kind];
}

// The paces move half way to the nearest pair that would have forecast this sample (Kaczmarz,
// 1937).
bool TransferPace::learn(Effort effort) {
  constexpr int64_t kUncheckedReuses = 8;
  constexpr double kCloseMiss = 0.02;
  const Duration all = std::max(effort.alone + effort.shared, 1_ns);
  ++transfers_;
  if (samples_++ == 0) {
    whole_.fill(all);
    reuses_left_ = kUncheckedReuses;
    return false;
  }
  const double progress = progress_of(effort);
  const double miss = std::max(progress, 1 / progress) - 1;
  const std::array<double, 2> shares{ratio(effort.alone, all), ratio(effort.shared, all)};
  const double norm = shares[0] * shares[0] + shares[1] * shares[1];
  for (size_t kind = 0; kind < shares.size(); ++kind) {
    const double pace = ratio(all, whole_[kind]);
    const double step = (1 - progress) * shares[kind] / norm * (is_checked_[kind] ? 0.5 : 0.75);
    whole_[kind] = all.scaled(1 / std::max(pace + step, pace / 4));
    if (shares[kind] < 0.2) continue;
    misses_[kind] = std::exchange(is_checked_[kind], true)
                        ? std::max(miss, (miss + 2 * misses_[kind]) / 3)
                        : miss;
  }
  reuses_left_ = transfers_ * (miss < kCloseMiss ? 16 : 4);
  return true;
}

}  // namespace rocelab
