// The receiving side of PFC (IEEE 802.1Qbb): which priorities the peer has stopped, and until when.
#pragma once

#include <algorithm>
#include <array>

#include "core/units.h"
#include "fabric/packet.h"
#include "scenario/qos.h"

namespace rocelab {

// A quantum is 512 bit times.
inline Duration pause_time(uint32_t quanta, Rate link_rate) {
  return time_to_send(64_B * quanta, link_rate);
}

class PauseState {
 public:
  PriorityMask stopped() const { return stopped_; }

  // Priorities outside `obeyed` have PFC off, and ignore the frame.
  void on_frame(const Packet& frame, PriorityMask obeyed, Rate link_rate, Time now) {
    const auto subjects = static_cast<PriorityMask>(frame.pause_subjects() & obeyed);
    const auto stopping = static_cast<PriorityMask>(frame.pause_stopped() & subjects);
    const Time until = frame.echo == 0 ? Time::never() : now + pause_time(frame.echo, link_rate);
    for (uint32_t priority = 0; priority < kPriorities; ++priority) {
      if ((stopping & bit(priority)) != 0) until_[priority] = until;
    }
    change_to(without(stopped_, subjects) | stopping, now);
  }

  void expire(Time now) {
    PriorityMask expired = 0;
    for (uint32_t priority = 0; priority < kPriorities; ++priority) {
      if (until_[priority] <= now) expired |= bit(priority);
    }
    change_to(without(stopped_, expired), now);
  }

  void clear(Time now) { change_to(0, now); }

  Time next_expiry() const {
    Time next = Time::never();
    for (uint32_t priority = 0; priority < kPriorities; ++priority) {
      if ((stopped_ & bit(priority)) != 0) next = std::min(next, until_[priority]);
    }
    return next;
  }

  // For how long any priority has been stopped.
  Duration total(Time now) const {
    return stopped_ == 0 ? total_ : total_ + std::max(now - since_, Duration());
  }

 private:
  void change_to(PriorityMask stopped, Time now) {
    total_ = total(now);
    since_ = now;
    stopped_ = stopped;
  }

  PriorityMask stopped_ = 0;
  Time since_;
  Duration total_;
  std::array<Time, kPriorities> until_{};
};

}  // namespace rocelab
