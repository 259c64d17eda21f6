// Tells, from the PSNs that one queue pair receives, which packets are not on their first way.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "formats/capture/roce.h"

namespace rocelab {

class PsnSequence {
 public:
  enum class Arrival : uint8_t { kNew, kRepeat, kLate };

  // `may_skip` is for what legitimately leaves gaps: a READ request takes a PSN for each packet of
  // its answer.
  Arrival note(uint32_t psn, bool may_skip) {
    const int64_t full = widened(psn);
    // Farther than any window reaches, it is a new connection on an old number.
    constexpr int64_t kFarthest = 1 << 20;
    if (!next_ || full < first_ - kFarthest / 16 || full < *next_ - kFarthest ||
        (full > *next_ + kFarthest && !skipping_)) {
      gaps_.clear();
      next_ = first_ = full;
    }
    if (full < *next_) return fills_gap(full) ? Arrival::kLate : Arrival::kRepeat;
    if (full > *next_ && !skipping_) remember({*next_, full});
    next_ = full + 1;
    skipping_ = may_skip;
    return Arrival::kNew;
  }

  // Whether a reply with this PSN could be for it.
  bool covers(uint32_t psn) const {
    return next_ && widened(psn) >= first_ - 1 && widened(psn) <= *next_;
  }

 private:
  struct Gap {
    int64_t first;
    int64_t end;
  };

  int64_t widened(uint32_t psn) const {
    const int64_t near = next_.value_or(0);
    return near + (static_cast<int32_t>((psn - static_cast<uint32_t>(near)) << 8U) >> 8U);
  }

  void remember(Gap gap) {
    constexpr size_t kMostGaps = 256;
    if (gaps_.size() >= kMostGaps) gaps_.erase(gaps_.begin());
    gaps_.push_back(gap);
  }

  bool fills_gap(int64_t psn) {
    if (psn < first_) {
      if (psn + 1 < first_) remember({psn + 1, first_});
      first_ = psn;
      return true;
    }
    const auto gap =
        std::ranges::find_if(gaps_, [&](Gap g) { return g.first <= psn && psn < g.end; });
    if (gap == gaps_.end()) return false;
    const Gap above{psn + 1, gap->end};
    gap->end = psn;
    if (gap->first == gap->end) gaps_.erase(gap);
    if (above.first < above.end) remember(above);
    return true;
  }

  std::optional<int64_t> next_;
  int64_t first_ = 0;
  bool skipping_ = false;
  std::vector<Gap> gaps_;
};

}  // namespace rocelab
