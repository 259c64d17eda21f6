// A receiver with selective repeat: it keeps what comes early, and tells loss from reordering by
// time.
//
// Now and then it notes the highest packet seen. Whatever is still missing below that mark when its
// patience has run out is asked for again. Patience doubles while the oldest gap stays open, so a
// long round trip does not bring one copy after another.
#pragma once

#include <algorithm>
#include <optional>

#include "engine/ring.h"
#include "fabric/nic/message_run.h"

namespace rocelab {

class Reorder {
 public:
  explicit Reorder(Duration patience) : least_patience_(patience), patience_(patience) {}

  // Returns the first packet that is still missing.
  Psn place(Psn psn, Time now) {
    while (end() <= psn) arrived_.push(false);
    if (!has(psn)) {
      arrived_[static_cast<uint32_t>(psn - expected_)] = true;
      ++held_;
    }
    for (; !arrived_.empty() && arrived_.front(); ++expected_, --held_) arrived_.pop();

    if (expected_ >= mark_) {
      patience_ = least_patience_;
      set_mark(now);
    } else if (now >= marked_at_ + patience_) {
      const bool stuck = std::exchange(asked_from_, expected_) == expected_;
      if (stuck) patience_ = std::min(patience_ * 2, least_patience_ * 1024);
      overdue_ = {expected_, mark_};
      set_mark(now);
    }
    return expected_;
  }

  // Packets that have come early.
  int64_t held() const { return held_; }

  // The next run of overdue packets, short enough for one NAK.
  std::optional<PsnRange> take_gap() {
    constexpr Psn kLongest = 0xffff;
    Psn& next = overdue_.first;
    while (next < overdue_.end && has(next)) ++next;
    const Psn first = next;
    while (next < std::min(overdue_.end, first + kLongest) && !has(next)) ++next;
    return first < next ? std::optional(PsnRange{first, next}) : std::nullopt;
  }

 private:
  Psn end() const { return expected_ + arrived_.size(); }
  bool has(Psn psn) const {
    return psn < expected_ || arrived_[static_cast<uint32_t>(psn - expected_)];
  }
  void set_mark(Time now) {
    mark_ = end();
    marked_at_ = now;
  }

  Psn expected_ = 0;
  Ring<bool> arrived_;  // From expected_ on.
  int64_t held_ = 0;
  Psn mark_ = 0;
  Time marked_at_;
  Psn asked_from_ = -1;
  Duration least_patience_;
  Duration patience_;
  PsnRange overdue_{0, 0};
};

}  // namespace rocelab
