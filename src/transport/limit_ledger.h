// Every instant of a flow's life is charged to whatever kept it from sending just then.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "core/branchless.h"
#include "core/state_walk.h"
#include "core/units.h"
#include "results/sender_outcome.h"

namespace rocelab {

class LimitLedger {
 public:
  explicit LimitLedger(Time start) : charged_until_(start) {}

  // Charges the time up to `until` that has not been charged yet.
  void charge(Limit limit, Time until) {
    until = later_of(until, charged_until_);
    of(limit) += until - std::exchange(charged_until_, until);
  }

  void move(Limit from, Limit to, Duration at_most) {
    const Duration moved = std::min(of(from), at_most);
    of(from) -= moved;
    of(to) += moved;
  }

  Limit largest() const {
    return static_cast<Limit>(std::ranges::max_element(totals_) - totals_.begin());
  }

  // Idle time is no limit on a queue pair that a job keeps open.
  Limit largest_when_busy() const {
    LimitLedger busy = *this;
    busy.of(Limit::kPeers) = 1_ps;
    return busy.largest();
  }

  void add_shares_to(SenderOutcome& outcome) {
    Duration busy;
    for (const Duration total : totals_) busy += total;
    busy -= of(Limit::kPeers);
    if (busy.is_zero()) return;
    const auto share = [&](Duration time) { return static_cast<uint8_t>(255 * ratio(time, busy)); };
    outcome.held_by_controller = share(of(Limit::kController) + of(Limit::kWindow));
    outcome.held_by_pfc = share(of(Limit::kPfc));
    outcome.held_by_loss = share(of(Limit::kLoss));
  }

  Time charged_until() const { return charged_until_; }
  void walk(StateWalk& walk) {
    walk.instant(charged_until_);
    for (Duration& total : totals_) walk.total(total);
  }

 private:
  Duration& of(Limit limit) { return totals_[static_cast<size_t>(limit)]; }

  Time charged_until_;
  std::array<Duration, kLimitNames.size()> totals_{};
};

}  // namespace rocelab
