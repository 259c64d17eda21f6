// What the fabric records over time, when a report is wanted.
#pragma once

#include <optional>

#include "core/timeline.h"

namespace rocelab {

// Summed over many nodes.
struct Signals {
  // They are few, so they can afford more detail than each queue and flow.
  static constexpr size_t kLeastRoom = 16384;

  Signals() = default;
  explicit Signals(const TimeGrid& first)
      : grid(first),
        acked(Timeline::Keeps::kSum,
              {first.origin, first.width, std::max(first.most_buckets, kLeastRoom)}),
        marks(acked),
        cnps(acked),
        pauses(acked),
        drops(acked),
        resent(acked) {}

  std::optional<TimeGrid> grid;  // Empty if nothing is recorded.
  Timeline acked;                // Bytes of payload.
  Timeline marks;
  Timeline cnps;
  Timeline pauses;
  Timeline drops;
  Timeline resent;  // Packets.
};

// One sender. Like TCP, it times one packet in each round trip, and none that is sent again.
class FlowTrack {
 public:
  explicit FlowTrack(const TimeGrid& grid)
      : sent_(Timeline::Keeps::kSum, grid),
        resent_(sent_),
        rate_(Timeline::Keeps::kPeak, grid),
        rtt_(rate_) {}

  void on_sent(int64_t psn, Bytes payload, bool asks_for_ack, bool is_resent, Time now) {
    if (is_resent) {
      resent_.add(now, payload.count());
      timed_ = kNone;
      return;
    }
    sent_.add(now, payload.count());
    if (timed_ != kNone || !asks_for_ack) return;
    timed_ = psn;
    timed_at_ = now;
  }

  void on_acked(int64_t next, Time now) {
    if (timed_ == kNone || next <= timed_) return;
    timed_ = kNone;
    rtt_.hold(0, now);
    rtt_.hold((last_rtt_ = now - timed_at_).ns(), now);
  }

  // No packet stood for this payload.
  void on_skipped(Time from, Time until, Bytes payload) {
    sent_.add_between(from, until, payload.count());
  }
  // The flow stood still for that time, and is drawn as it last was.
  void on_leap(Time from, Time until) {
    timed_at_ = timed_at_ + (until - from);
    rtt_.hold(0, from);
    rtt_.hold(last_rtt_.ns(), until);
  }

  // Zero once it is over.
  void on_rate(Rate rate, Time now) {
    rate_.hold(last_rate_.bps(), now);
    last_rate_ = rate;
  }

  const Timeline& sent() const { return sent_; }      // Bytes of new payload.
  const Timeline& resent() const { return resent_; }  // Bytes of payload sent again.
  const Timeline& rate() const { return rate_; }      // The controller's, in bits a second.
  const Timeline& rtt() const { return rtt_; }        // Nanoseconds.

 private:
  static constexpr int64_t kNone = -1;

  Timeline sent_;
  Timeline resent_;
  Timeline rate_;
  Timeline rtt_;
  Rate last_rate_;
  int64_t timed_ = kNone;
  Time timed_at_;
  Duration last_rtt_;
};

}  // namespace rocelab
