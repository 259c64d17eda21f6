#include "transport/rc/sender.h"

namespace rocelab {

RcSender::RcSender(const SenderSetup& setup)
    : Sender(setup),
      data_flags_(setup.settings.data_flags),
      answers_reads_(setup.own != nullptr && setup.own->settings.verb == Verb::kRead),
      settings_(&setup.settings),
      pacer_(setup, true),
      size_(setup.spec.size),
      track_(setup.track),
      ledger_(setup.context.start),
      base_rtt_(setup.context.base_rtt) {
  is_plain_rc = true;
  is_lasting_ = setup.spec.is_lasting;
  if (setup.spec.chunk.is_zero()) queue_.post(size_, settings_->message, settings_->mtu);
  move_oldest_to(0);
  take_first_credit();
}

// It is enough to keep a flow going until its receiver has counted it.
void RcSender::take_first_credit() {
  credit_ = (data_flags_ & Packet::kCredited) != 0 ? pacer_.bdp() / 4 : Bytes::max();
  update_block();
}

// A connection keeps the way of recovery that it was set up with.
void RcSender::change_controller(const FlowContext& context, const TransportSettings& settings) {
  settle(ledger_, context.start, waiting_for());
  settings_ = &settings;
  data_flags_ = static_cast<uint8_t>((settings.data_flags & ~Packet::kUnordered) |
                                     (data_flags_ & Packet::kUnordered));
  pacer_.open(context, settings, (data_flags_ & Packet::kUnordered) != 0);
  take_first_credit();
}

void RcSender::post(NicContext& /*nic*/, const WorkRequest& request, Time now) {
  if (blocked_by_) settle(ledger_, now, *blocked_by_);
  bursts_ += next_ >= queue_.end() && next_ > 0 ? 1 : 0;
  // A receiver that rewinds to a chunk's start needs some of what it has acknowledged.
  constexpr Psn kKept = 65'536;
  queue_.forget_before(oldest_ - (settings_->rewind_packets > 1 ? kKept : 0));
  const Bytes room = size_ - queue_.place_of(queue_.end()).payload;
  const Bytes message = std::max(request.size, 1_B);
  queue_.post(request.count > room / message ? room : message * request.count, message,
              settings_->mtu);
  move_oldest_to(oldest_);
  update_block();
  if (!request.is_last) return;
  size_ = queue_.place_of(queue_.end()).payload;
  if (acked_ == size_) state_ = SenderOutcome::State::kFinished;
}

SenderOutcome RcSender::outcome(Time now) const {
  LimitLedger ledger = ledger_;
  settle(ledger, now, waiting_for());
  ledger.move(Limit::kQueueing, Limit::kLatency, base_rtt_ * bursts_);
  SenderOutcome outcome{.state = state_,
                        .limited_by = is_lasting_ ? ledger.largest_when_busy() : ledger.largest(),
                        .end = now,
                        .retransmitted_packets = retransmitted_packets_,
                        .timeouts = timeouts_};
  ledger.add_shares_to(outcome);
  pacer_.add_to(outcome);
  return outcome;
}

[[gnu::flatten]] Packet RcSender::next_packet(NicContext& nic, const WireClock& link, Time now) {
  settle(ledger_, now, Limit::kNicSharing);
  const bool selected = !resends_.empty();
  const Psn psn = take_next_psn();
  const Segment segment = queue_.segment(psn);
  if (!selected) sent_ += segment.payload;
  resending_ = psn < first_unsent_;
  if (resending_) [[unlikely]] {
    ++retransmitted_packets_;
    nic.shard_context.signals.resent.add(now, 1);
  }
  first_unsent_ = std::max(first_unsent_, next_);

  Packet packet = new_packet(now);
  packet.flags = data_flags_;
  packet.become(PacketKind::kData,
                DataHeader::of(psn, segment.payload, segment.index == 0, segment.ends_message),
                settings_->data_frame(segment) + settings_->feedback_size(data_flags_));
  if (selected && std::exchange(must_poll_, false)) packet.flags |= Packet::kPoll;
  if (selected || asks_for_ack(segment)) {
    packet.flags |= Packet::kAckRequest;
    ack_requested_to_ = std::max(ack_requested_to_, psn + 1);
    if (timeout_at_ == Time::never()) restart_timer(now);
  }
  if (track_ != nullptr) [[unlikely]]
    track_->on_sent(psn, segment.payload, packet.has(Packet::kAckRequest), resending_, now);
  pacer_.send(nic, packet, link, static_cast<uint32_t>(psn), next_ == queue_.end(), now);
  wire_free_ = now + link.time_for(packet.size());
  update_block();
  return packet;
}

inline Psn RcSender::take_next_psn() {
  if (resends_.empty()) [[likely]]
    return next_++;
  PsnRange& range = resends_[0];
  const Psn psn = range.first++;
  if (range.first == range.end) resends_.pop();
  return psn;
}

inline bool RcSender::asks_for_ack(const Segment& segment) const {
  if (segment.ends_message) return true;
  const NicProfile& nic = settings_->nic;
  if (sent_ < nic.ack_after) return !nic.chunk.is_zero() && (sent_ % nic.chunk).is_zero();
  return settings_->ack_every == 1 || (segment.index + 1) % settings_->ack_every == 0;
}

[[gnu::flatten]] void RcSender::on_packet(NicContext& nic, Received& received, Time now) {
  const Packet& packet = received.packet();
  const Bytes before = acked_;
  if (packet.kind <= PacketKind::kNak) [[likely]] {
    on_ack(nic, received, now);
  } else if (packet.kind == PacketKind::kCnp) {
    pacer_.on_cnp(nic, now);
  } else if (packet.kind == PacketKind::kProbeReply) {
    pacer_.on_probe_reply(received.record()->telemetry, now);
  } else {
    on_read_request(nic, packet.header<ReadRequestHeader>(), now);
  }
  if (!is_over()) update_block();
  nic.shard_context.signals.acked.add(now, (acked_ - before).count());
}

inline void RcSender::on_ack(NicContext& nic, const Received& received, Time now) {
  if (pacer_.catch_up(now)) update_block();
  if (blocked_by_) settle(ledger_, now, *blocked_by_);
  const Packet& ack = received.packet();
  const bool nak = ack.kind == PacketKind::kNak;
  const bool selective = nak && ack.has(Packet::kUnordered);
  const uint32_t on_wire =
      nak ? ack.header<NakHeader>().first_missing : ack.header<AckHeader>().next_psn;
  const Psn psn = widen(on_wire, oldest_);
  if (psn > oldest_ && !selective) advance_to(psn, now);
  if (NicCounters* const counters = nak ? nic.counters_at(received.port()) : nullptr)
    ++(answers_reads_ ? counters->duplicate_request : counters->packet_seq_err);
  if (acked_ == size_) {
    state_ = SenderOutcome::State::kFinished;
    return;
  }
  if (selective) {
    const Psn end = psn + ack.header<NakHeader>().count;
    const PsnRange missing{std::max(psn, oldest_), std::min(end, next_)};
    if (missing.first < missing.end) resends_.push(missing);
    await_repair(end, now);
  } else if (nak) {
    rewind_to(psn);
    await_repair(psn + 1, now);
  } else {
    (ack.has(Packet::kCredited & data_flags_) ? credit_ : held_) =
        kCreditUnit * ack.header<AckHeader>().credit;
  }
  if (ack.has(Packet::kEchoesCe) && !settings_->nic.sends_cnps) pacer_.on_cnp(nic, now);
  pacer_.on_ack(&received,
                {.now = now, .acked = acked_, .sent = sent_, .psn = on_wire, .nak = nak, .rtt = {}},
                selective ? 0 : data_flags_);
}

// This end sends a READ's responses. If earlier requests were lost, this one asks for theirs too.
[[gnu::noinline]] void RcSender::on_read_request(NicContext& nic, ReadRequestHeader request,
                                                 Time now) {
  const Psn packets_a_message = divide_up(settings_->message, settings_->mtu);
  const int64_t asked = widen(request.first_psn, queue_.end()) / packets_a_message + 1;
  post(nic, {settings_->message, std::max<int64_t>(asked - queue_.end() / packets_a_message, 0)},
       now);
  // Its peer asks for no more than so many at once, so those before them have arrived.
  const Psn arrived = (asked - settings_->nic.send_depth) * packets_a_message;
  if (arrived > oldest_) advance_to(arrived, now);
}

void RcSender::on_pause(bool paused, Time now) {
  settle(ledger_, now, waiting_for());
  paused_ = paused;
}

void RcSender::on_timer(NicContext& nic, Time now) {
  settle(ledger_, now, Limit::kLoss);
  const bool was_early = timeout() < settings_->nic.ack_timeout;
  if (was_early) {
    repair_timeout_ = repair_timeout_ * 2;
  } else {
    ++timeouts_;
    if (retries_++ == settings_->nic.retry_limit) state_ = SenderOutcome::State::kRetriesExhausted;
  }
  if (NicCounters* const counters = nic.counters_at(seat.port)) {
    ++(was_early ? counters->roce_adp_retrans : counters->local_ack_timeout_err);
    counters->req_transport_retries_exceeded += is_over() ? 1 : 0;
  }
  if (is_over()) return;
  pacer_.on_timeout(now);
  if ((data_flags_ & Packet::kUnordered) == 0) {
    rewind_to(oldest_);
  } else {
    // The last packet shows the receiver all that it lacks.
    timeout_at_ = Time::never();
    while (!resends_.empty()) resends_.pop();
    resends_.push({next_ - 1, next_});
    must_poll_ = true;
  }
  update_block();
}

void RcSender::await_repair(Psn end, Time now) {
  repair_to_ = std::max(repair_to_, end);
  repair_timeout_ = settings_->nic.repair_timeout;
  if (timeout_at_ != Time::never()) timeout_at_ = std::min(timeout_at_, now + timeout());
}

inline Duration RcSender::timeout() const {
  const Duration usual = settings_->nic.ack_timeout;
  return repair_timeout_.is_zero() ? usual : std::min(repair_timeout_, usual);
}

void RcSender::move_oldest_to(Psn psn) {
  const SendQueue::Place place = queue_.place_of(psn);
  oldest_ = psn;
  acked_ = place.payload;
  completed_ = std::max(completed_, place.messages);
  send_limit_ = queue_.send_limit(psn, place.messages, settings_->nic.send_depth);
}

inline void RcSender::advance_to(Psn psn, Time now) {
  move_oldest_to(psn);
  if (track_ != nullptr) track_->on_acked(psn, now);
  retries_ = 0;
  repair_timeout_ = psn < repair_to_ ? settings_->nic.repair_timeout : Duration();
  if (next_ < psn) {
    next_ = psn;
    sent_ = acked_;
  }
  restart_timer(now);
}

// A receiver that rewinds to a chunk's start may ask again for what it had acknowledged. So may a
// NAK that was overtaken, and what is forgotten of that has arrived.
void RcSender::rewind_to(Psn psn) {
  psn = std::max(psn, queue_.first());
  move_oldest_to(psn);
  next_ = ack_requested_to_ = psn;
  sent_ = acked_;
  timeout_at_ = Time::never();
  while (!resends_.empty()) resends_.pop();
}

// The timer runs only while an ACK is owed, so a flow may be paced as slowly as it likes.
inline void RcSender::restart_timer(Time now) {
  timeout_at_ =
      oldest_ < ack_requested_to_ && !timeout().is_zero() ? now + timeout() : Time::never();
}

void RcSender::settle(LimitLedger& ledger, Time now, Limit otherwise) const {
  ledger.charge(resending_ ? Limit::kLoss : Limit::kLineRate, std::min(wire_free_, now));
  if (blocked_by_ != Limit::kQueueing) ledger.charge(pacer_.limit(), std::min(pacer_.due(), now));
  ledger.charge(otherwise, now);
}

Limit RcSender::waiting_for() const {
  return blocked_by_.value_or(paused_ ? Limit::kPfc : Limit::kNicSharing);
}

}  // namespace rocelab
