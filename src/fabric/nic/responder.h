// The receiving end of a reliable connection, and its notification point.
#pragma once

#include <memory>
#include <optional>

#include "fabric/nic/message_run.h"
#include "fabric/nic/reorder.h"
#include "fabric/nic/transport.h"
#include "fabric/packet.h"

namespace rocelab {

class Responder {
 public:
  // Packets before this one have been delivered, in order.
  Psn expected() const { return expected_; }

  // Background traffic is only counted.
  void on_datagram() { ++expected_; }

  uint8_t ack_tos() const { return ack_tos_; }
  void set_ack_tos(uint8_t tos) { ack_tos_ = tos; }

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

  // The same for a connection with selective repeat. After it, take_gap() gives the NAKs.
  bool on_unordered_data(const Packet& data, const Transport& transport, Time now) {
    saw_ce_ |= data.is_ce();
    if (reorder_ == nullptr) reorder_ = std::make_unique<Reorder>(transport.nic.reorder_time);
    const Psn before = expected_;
    expected_ = reorder_->place(widen(data.sequence, expected_), data.has(Packet::kPoll), now);
    // Filling a gap completes packets whose requests for an ACK could not be met at the time.
    return data.has(Packet::kAckRequest) || expected_ > before + 1;
  }
  int64_t held() const { return reorder_ == nullptr ? 0 : reorder_->held(); }
  std::optional<PsnRange> take_gap(Time now) { return reorder_->take_gap(now); }

  // Whether this is its first packet in the receiver's present count of senders.
  bool take_census_turn(int64_t census) { return std::exchange(census_, census) != census; }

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
  std::unique_ptr<Reorder> reorder_;
  int64_t census_ = -1;
  bool saw_ce_ = false;
  uint8_t ack_tos_ = 0;
};

}  // namespace rocelab
