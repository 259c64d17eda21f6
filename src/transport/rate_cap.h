// The cap on a virtual function, which all its queue pairs share.
#pragma once

#include <algorithm>

#include "core/state_walk.h"
#include "wire/wire_clock.h"

namespace rocelab {

class RateCap {
 public:
  RateCap(Rate rate, const Framing& framing) : clock_(rate, framing) {}

  // Returns when the frame's queue pair may send again: once the function has paid for all that it
  // has sent so far. So busy queue pairs take turns, and a slow one holds nobody up.
  Time charge(Bytes frame, Time now) {
    return paid_at_ = std::max(paid_at_, now) + clock_.time_for(frame);
  }
  void walk(StateWalk& walk) { walk.instant(paid_at_); }

 private:
  WireClock clock_;
  Time paid_at_;
};

}  // namespace rocelab
