// How long one kind of transfer takes, as learnt from those that were run in full, and how far the
// lesson can be trusted. Time in which it has its links to itself is told from time in which it
// shares them, since controllers make sharing cost more than the arithmetic says.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/units.h"

namespace rocelab {

// A transfer's time so far. Shared time counts at the transfer's share of its busiest link.
struct Effort {
  Duration alone{};
  Duration shared{};
};

class TransferPace {
 public:
  // Until it has a sample, it goes by the time that the transfer needs of its busiest link.
  explicit TransferPace(Duration least) { whole_.fill(std::max(least, 1_us)); }

  // From 0 to 1, when it is done.
  double progress_of(Effort effort) const {
    return ratio(effort.alone, whole_[0]) + ratio(effort.shared, whole_[1]);
  }
  // The effort of a whole transfer.
  Duration whole(bool is_shared) const { return whole_[is_shared ? 1 : 0]; }
  // How far out a time may be that is reckoned so, as a share of it.
  double error(bool is_shared) const;

  bool is_known() const { return samples_ > 0; }
  bool is_checked(bool is_shared) const { return is_checked_[is_shared ? 1 : 0]; }
  bool wants_sample() const { return reuses_left_ <= 0; }
  void count_reuse() {
    --reuses_left_;
    ++transfers_;
  }
  // One was run in full. It returns whether there was a forecast to compare it with.
  bool learn(Effort effort);

 private:
  std::array<Duration, 2> whole_;
  // By how much forecasts have missed. One that was never checked may be out by its whole length.
  std::array<double, 2> misses_{1, 1};
  std::array<bool, 2> is_checked_{};
  int64_t samples_ = 0;
  int64_t transfers_ = 0;
  int64_t reuses_left_ = 0;
};

}  // namespace rocelab
