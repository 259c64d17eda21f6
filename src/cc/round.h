// A round trip as a sender sees it: it ends with the first ACK for data sent after it began.
#pragma once

#include <cstdint>

#include "cc/controller.h"

namespace rocelab {

class Round {
 public:
  enum class Step : uint8_t { kWithin, kFirstAck, kEnded };

  Step on_ack(const AckEvent& ack) {
    if (ack.acked <= marker_) return Step::kWithin;
    const bool first = marker_.is_zero();
    marker_ = ack.sent;
    return first ? Step::kFirstAck : Step::kEnded;
  }

 private:
  Bytes marker_;
};

}  // namespace rocelab
