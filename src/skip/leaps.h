// Takes a run over the stretches in which its whole fabric repeats itself, or is steady.
#pragma once

#include "skip/period_search.h"
#include "skip/steady_search.h"

namespace rocelab {

class Leaps {
 public:
  Leaps(Fabric& fabric, bool may_approximate) : state_(fabric) {
    if (may_approximate) steady_.emplace(state_);
  }

  // A window must end there.
  Time next_stop() const { return periods_.next_stop(); }
  bool has_stopped() const { return periods_.has_stopped(); }
  // After each window or command. The run must go on from `limit` at the latest.
  void look_if_due(Time limit, Skipping& skipping) {
    while (periods_.is_due()) {
      const int64_t hops = periods_.look(limit);
      skipping.exact_hops += hops;
      if (hops > 0 && steady_) steady_->start_again();
    }
    if (steady_ && next_stop() == Time::never() && steady_->is_due()) {
      const Time from = state_.now();
      skipping.approximate_hops += steady_->look(limit);
      if (state_.now() == from) return;
      skipping.add({from, state_.now()});
      periods_.give_up();
    }
  }
  // Null unless it may approximate.
  const SteadyDoubts* doubts() const { return steady_ ? &steady_->doubts() : nullptr; }

 private:
  FabricState state_;
  PeriodSearch periods_{state_};
  std::optional<SteadySearch> steady_;
};

}  // namespace rocelab
