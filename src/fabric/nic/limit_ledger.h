// Every instant of a flow's life is charged to whatever kept it from sending just then.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "core/units.h"

namespace rocelab {

enum class Limit : uint8_t {
  kLineRate,    // Its own packet was on the wire.
  kLatency,     // The round trip that even an empty network takes.
  kController,  // Its pacing rate.
  kWindow,      // Or its receiver's credit.
  kSendDepth,
  kPfc,
  kNicSharing,  // The port was sending for others.
  kQueueing,    // All was sent, and the last ACK was late.
  kLoss,        // Sending again, or waiting for a timeout.
  kPeers,       // Its collective had nothing for it to send.
};

constexpr auto kLimitNames =
    std::to_array<std::string_view>({"line-rate", "latency", "controller", "window", "send-depth",
                                     "pfc", "nic-sharing", "queueing", "loss", "peers"});

constexpr std::string_view name_of(Limit limit) { return kLimitNames[static_cast<size_t>(limit)]; }

class LimitLedger {
 public:
  explicit LimitLedger(Time start) : charged_until_(start) {}

  // Charges the time up to `until` that has not been charged yet.
  void charge(Limit limit, Time until) {
    const Time end = std::max(until, charged_until_);
    of(limit) += end - charged_until_;
    charged_until_ = end;
  }

  void move(Limit from, Limit to, Duration at_most) {
    const Duration moved = std::min(of(from), at_most);
    of(from) -= moved;
    of(to) += moved;
  }

  Limit largest() const {
    return static_cast<Limit>(std::ranges::max_element(totals_) - totals_.begin());
  }

 private:
  Duration& of(Limit limit) { return totals_[static_cast<size_t>(limit)]; }

  Time charged_until_;
  std::array<Duration, kLimitNames.size()> totals_{};
};

}  // namespace rocelab
