// One direction of PFC (IEEE 802.1Qbb) on a link: which priorities are stopped, and until when.
#pragma once

#include <array>
#include <memory>

#include <algorithm>
#include "core/state_walk.h"
#include "core/units.h"
#include "results/port_counters.h"
#include "scenario/qos.h"
#include "wire/headers.h"

namespace rocelab {

// A quantum is 512 bit times.
inline Duration pause_time(uint32_t quanta, Rate link_rate) {
  return time_to_send(64_B * quanta, link_rate);
}

class PauseState {
 public:
  PriorityMask stopped() const { return stopped_; }

  // Priorities outside `obeyed` have PFC off, and only count the frame.
  void on_frame(PauseHeader frame, PriorityMask obeyed, Rate link_rate, Time now) {
    if (history_ == nullptr) history_ = std::make_unique<History>();
    const Time until =
        frame.quanta == 0 ? Time::never() : now + pause_time(frame.quanta, link_rate);
    for (uint32_t index = 0; index < kPriorities; ++index) {
      if (!has_bit(frame.stopped, index)) continue;
      Priority& priority = history_->priorities[index];
      priority.until = until;
      priority.last_frame = now;
      ++priority.tally.frames;
    }
    change_to(without(stopped_, frame.subjects & obeyed) | (frame.stopped & obeyed), now);
  }
  void expire(Time now) {
    PriorityMask standing = 0;
    for (uint32_t index = 0; index < kPriorities; ++index)
      if (has_bit(stopped_, index) && history_->priorities[index].until > now)
        standing |= bit(index);
    change_to(standing, now);
  }
  void clear(Time now) { change_to(0, now); }
  void keep_only(PriorityMask kept, Time now) { change_to(stopped_ & kept, now); }
  Time next_expiry() const {
    Time next = Time::never();
    for (uint32_t index = 0; index < kPriorities; ++index)
      if (has_bit(stopped_, index)) next = std::min(next, history_->priorities[index].until);
    return next;
  }

  // For how long any priority has been stopped.
  Duration total(Time now) const {
    if (history_ == nullptr) return {};
    return history_->total +
           (stopped_ == 0 ? Duration() : std::max(now - history_->since, Duration()));
  }
  PauseTally tally(uint32_t priority, Time now) const {
    if (history_ == nullptr) return {};
    PauseTally tally = history_->priorities[priority].tally;
    if (has_bit(stopped_, priority)) {
      tally.last = std::max(now, stopped_since(priority));
      tally.time += tally.last - stopped_since(priority);
    }
    return tally;
  }
  // These two are for a priority that has been stopped.
  Time stopped_since(uint32_t priority) const { return history_->priorities[priority].since; }
  Time last_frame(uint32_t priority) const { return history_->priorities[priority].last_frame; }

  bool has_history() const { return history_ != nullptr; }
  // It must have a history.
  void walk(StateWalk& walk);

 private:
  struct Priority {
    Time since;
    Time until;
    Time last_frame;
    PauseTally tally;
  };

  struct History {
    Time since;
    Duration total;
    std::array<Priority, kPriorities> priorities{};
  };

  void change_to(PriorityMask stopped, Time now) {
    if (stopped == stopped_) return;
    for (uint32_t index = 0; index < kPriorities; ++index) {
      if (!has_bit(stopped ^ stopped_, index)) continue;
      Priority& priority = history_->priorities[index];
      priority.tally = tally(index, now);
      priority.tally.first = std::min(priority.tally.first, now);
      priority.since = now;
    }
    history_->total = total(now);
    history_->since = now;
    stopped_ = stopped;
  }

  PriorityMask stopped_ = 0;
  std::unique_ptr<History> history_;  // Most ports never see a pause.
};

}  // namespace rocelab
