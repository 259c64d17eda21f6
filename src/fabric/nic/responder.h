// The receiving end of a reliable connection, and its notification point.
#pragma once

#include <optional>

#include "fabric/nic/message_run.h"
#include "fabric/nic/transport.h"
#include "fabric/packet.h"

namespace rocelab {

class Responder {
 public:
  // Packets before this one have been delivered, in order.
  Psn expected() const { return expected_; }

  // Returns the kind of reply that the packet calls for, if any.
  std::optional<PacketKind> on_data(const Packet& data, const Transport& transport, Time now) {
    saw_ce_ |= data.is_ce();
    const Psn psn = widen(data.sequence, expected_);
    if (psn > expected_) [[unlikely]] {
      return on_gap(transport, now);
    }
    // A duplicate is acknowledged too, in case the first ACK was lost.
    if (psn == expected_) {
      ++expected_;
      next_nak_ = Time();
    }
    return data.has(Packet::kAckRequest) ? std::optional(PacketKind::kAck) : std::nullopt;
  }

  bool take_ce_echo() { return std::exchange(saw_ce_, false); }

  // For a marked packet.
  bool take_cnp_turn(Duration interval, Time now) {
    if (now < next_cnp_) return false;
    next_cnp_ = now + interval;
    return true;
  }

 private:
  // Go-back-N: what comes early is discarded, and one NAK is sent for the gap.
  std::optional<PacketKind> on_gap(const Transport& transport, Time now) {
    if (now < next_nak_) return std::nullopt;
    const Duration repeat = transport.nic.nak_repeat;
    next_nak_ = repeat.is_zero() ? Time::never() : now + repeat;
    expected_ -= expected_ % transport.rewind_packets;
    return PacketKind::kNak;
  }

  Psn expected_ = 0;
  Time next_nak_;
  Time next_cnp_;
  bool saw_ce_ = false;
};

}  // namespace rocelab
