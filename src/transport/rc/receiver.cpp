#include "transport/rc/receiver.h"

#include "transport/connection.h"

namespace rocelab {

RcReceiver::Rare& RcReceiver::rare() {
  if (rare_ == nullptr) rare_ = std::make_unique<Rare>();
  return *rare_;
}

[[gnu::flatten]] std::optional<PacketKind> RcReceiver::take_unusual(NicContext& nic,
                                                                    const Received& received,
                                                                    Time now) {
  const Packet& data = received.packet();
  const auto header = data.header<DataHeader>();
  const Psn psn = widen(header.psn, packets_);
  const bool is_gap = psn > packets_ && !data.has(Packet::kUnordered);
  if (NicCounters* const counters = nic.counters_at(received.port());
      counters != nullptr && verb_ != Verb::kRead) {
    counters->duplicate_request += psn < packets_ ? 1 : 0;
    counters->out_of_sequence += is_gap ? 1 : 0;
  }
  // A duplicate is acknowledged too, in case the first ACK was lost.
  bool wants_ack = data.has(Packet::kAckRequest);
  const int64_t chunk = nic.settings.rewind_packets;
  if (data.has(Packet::kUnordered)) {
    wants_ack |= take_unordered(nic, received, now);
  } else if (is_gap) {
    // With go-back-N, what comes early is discarded, and one NAK is sent for the gap.
    if (now < next_nak_) return std::nullopt;
    const Duration repeat = nic.settings.nic.nak_repeat;
    next_nak_ = repeat.is_zero() ? Time::never() : now + repeat;
    if (packets_ % chunk != 0) {
      packets_ -= packets_ % chunk;
      delivered_ = rare().delivered_before_chunk;
      rare().messages = rare().messages_before_chunk;
    }
    return PacketKind::kNak;
  } else if (psn == packets_) {
    deliver(header);
    rare().messages += header.ends_message() ? 1 : 0;
    complete(nic, received.port(), std::max(completed_, rare().messages));
    if (packets_ % chunk == 0) {
      rare().delivered_before_chunk = delivered_;
      rare().messages_before_chunk = rare().messages;
    }
  }
  return wants_ack ? std::optional(PacketKind::kAck) : std::nullopt;
}

// Returns whether it filled a gap. That completes packets whose ACKs could not be sent at the time.
bool RcReceiver::take_unordered(NicContext& nic, const Received& received, Time now) {
  std::optional<Reorder>& kept = rare().reorder;
  Reorder& reorder = kept ? *kept : kept.emplace(nic.settings.nic.reorder_time);
  const Packet& data = received.packet();
  const Psn before = packets_;
  packets_ = reorder.place(data.header<DataHeader>(), data.has(Packet::kPoll), now);
  delivered_ = reorder.delivered();
  complete(nic, received.port(), reorder.messages());
  while (const std::optional<PsnRange> gap = reorder.take_gap(now)) {
    Packet nak = reply_from(received.without_record());
    nak.become(
        PacketKind::kNak,
        NakHeader{static_cast<uint32_t>(gap->first), static_cast<uint16_t>(gap->end - gap->first)},
        nic.settings.ack_frame());
    nic.reply(nak, now);
  }
  return packets_ > before + 1;
}

// What waits here behind a gap has left the network. Were it counted as in flight, one loss would
// close the sender's window before the gap could be found overdue.
uint16_t RcReceiver::grant_credit(NicContext& nic, const Packet& data, Time now) {
  const std::optional<Reorder>& reorder = rare().reorder;
  Bytes allowed = Bytes::from(reorder ? reorder->held() * mtu_ : 0);
  if (data.has(Packet::kCredited)) {
    const Duration base_rtt = nic.connections[data.flow].baseline.base_rtt;
    allowed +=
        std::max(nic.credits.grant(rare().census, base_rtt, nic.view.line_rate, now), kCreditUnit);
  }
  return static_cast<uint16_t>(std::min<int64_t>(allowed / kCreditUnit, 0xffff));
}

}  // namespace rocelab
