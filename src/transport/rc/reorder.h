// A receiver with selective repeat: it keeps what comes early, and tells loss from reordering by
// time.
//
// Now and then it notes the highest packet seen, and asks for whatever is still missing below that
// mark when its patience has run out. It asks for a packet again only once one that it asked for
// later has come, since the way may be long and a needless copy takes another's place. If nothing
// comes at all, it asks for the oldest gap alone, at doubling intervals.
#pragma once

#include <optional>

#include "core/state_walk.h"
#include "engine/ring.h"
#include "transport/message_run.h"
#include "wire/headers.h"

namespace rocelab {

class Reorder {
 public:
  explicit Reorder(Duration patience) : patience_(patience), nudge_after_(patience) {}

  // Returns the first packet that is still missing. `is_poll` says that the sender has timed out,
  // so that all that is missing is lost.
  Psn place(DataHeader data, bool is_poll, Time now);
  // These two count what has come in order.
  Bytes delivered() const { return delivered_; }
  int64_t messages() const { return messages_; }

  // Packets that have come early.
  int64_t held() const { return held_; }

  // The next run of packets to ask for, short enough for one NAK.
  std::optional<PsnRange> take_gap(Time now);

  void walk(StateWalk& walk);

 private:
  struct Slot {
    bool arrived = false;
    DataHeader data{};
    Time asked_at = Time::never();
  };

  struct Request {
    PsnRange range;
    Time asked_at;
  };

  Psn end() const { return expected_ + slots_.size(); }
  Slot& slot(Psn psn) { return slots_[static_cast<uint32_t>(psn - expected_)]; }
  bool has(Psn psn) { return psn < expected_ || slot(psn).arrived; }
  // Takes it off the front of `range`.
  std::optional<PsnRange> first_gap_in(PsnRange& range);
  void review(Time now);

  Psn expected_ = 0;
  Ring<Slot> slots_;  // From expected_ on.
  int64_t held_ = 0;
  Bytes delivered_;
  int64_t messages_ = 0;

  Duration patience_;
  Psn asked_to_ = 0;
  Psn mark_ = 0;
  Time marked_at_;
  Ring<PsnRange> overdue_;
  Ring<Request> requests_;  // In the order made.
  Time answered_until_;     // When the latest request that has been met was made.

  Duration nudge_after_;
  Time last_news_;
  bool nudge_due_ = false;
};

}  // namespace rocelab
