// The receive buffer of a NIC whose host takes data more slowly than the link brings it.
#pragma once

#include "engine/ring.h"
#include "link/pause_sender.h"

namespace rocelab {

// What is wrong with a host's receiving side.
struct ReceiverFault {
  Rate rate = Rate::max();  // The host takes frames no faster.
  bool storms = false;      // It pauses its peer whatever its buffer holds.
};

class RxBuffer {
 public:
  // `in_flight` is what may still come after a pause is sent.
  explicit RxBuffer(Bytes in_flight) : lossless_size_(kXoff + in_flight) {}

  void set_fault(const ReceiverFault& fault) { fault_ = fault; }
  // A real host takes nothing for a while.
  void set_stalled(bool stalled, Time now) {
    is_stalled_ = stalled;
    due_ = std::max(due_, now);
  }
  bool is_in_the_way() const {
    return fault_.rate != Rate::max() || !frames_.empty() || is_stalled_;
  }

  // Returns false if there is no room.
  bool admit(const Packet& packet, bool lossless, Time now) {
    Bytes& held = lossless ? lossless_held_ : lossy_held_;
    if (held + packet.size() > (lossless ? lossless_size_ : kXoff * 2)) return false;
    if (frames_.empty()) due_ = std::max(due_, now);
    frames_.push({packet, lossless});
    held += packet.size();
    return true;
  }

  Time next_delivery() const { return frames_.empty() || is_stalled_ ? Time::never() : due_; }

  Packet deliver() {
    const auto [packet, lossless] = frames_.front();
    frames_.pop();
    (lossless ? lossless_held_ : lossy_held_) -= packet.size();
    due_ = due_ + time_to_send(packet.size(), fault_.rate);
    return packet;
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (uint32_t i = 0; i < frames_.size(); ++i) visit(frames_[i].packet);
  }

  void walk(StateWalk& walk) {
    if (is_in_the_way() || wants_pause()) walk.inexact();
    walk.instant(due_);
    walk.instant(pauses.refresh_at);
  }

  bool wants_pause() const {
    return fault_.storms || lossless_held_ > (pauses.stopping != 0 ? kXoff / 2 : kXoff);
  }

  PauseSender pauses;

 private:
  static constexpr Bytes kXoff = 128_KiB;

  struct Waiting {
    Packet packet;
    bool lossless;
  };

  ReceiverFault fault_;
  bool is_stalled_ = false;
  Ring<Waiting> frames_;
  Time due_;
  Bytes lossless_size_;
  Bytes lossless_held_;
  Bytes lossy_held_;
};

}  // namespace rocelab
