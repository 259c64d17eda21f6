#include "fabric/nic/relay.h"

namespace rocelab {
namespace {

constexpr uint8_t kFeedbackFlags =
    Packet::kHasTimestamp | Packet::kHasTelemetry | Packet::kCollectsHops;
// Well within what a packet's 16-bit number can tell apart.
constexpr uint32_t kMostUnanswered = 16'384;

}  // namespace

Relay::Relay(LiveFlow& flow, Time now)
    : flow_(flow),
      pacer_(kFastestLink, transport().nic.framing),
      ledger_(now),
      outcome_{.state = SenderOutcome::State::kRunning, .end = now} {}

void Relay::open_controller(const FlowContext& context) {
  controller_.reset();
  controller_ = transport().programs.algorithm->open(context);
  rate_ = line_rate_ = context.line_rate;
  bdp_ = context.bdp;
  acked_ = sent_;
  due_ = std::min(due_, context.start);
  follow_controller();
}

// A NIC that goes back sends nothing of what it had meant to. Otherwise each timeout of a slowed
// flow would add a window to this queue, and bring on the next.
void Relay::add(const Frame& frame) {
  if (is_governed(frame.packet) && !waiting_.empty() && is_governed(waiting_.front().packet) &&
      !psn_before(waiting_.front().psn, frame.psn)) {
    while (!waiting_.empty()) waiting_.pop();
  }
  waiting_.push(frame);
}

void Relay::for_each(const std::function<void(const Packet&)>& visit) const {
  for (uint32_t i = 0; i < waiting_.size(); ++i) visit(waiting_[i].packet);
}

SenderOutcome Relay::outcome() const {
  SenderOutcome outcome = outcome_;
  outcome.limited_by = ledger_.largest();
  outcome.last_rate = rate_;
  return outcome;
}

bool Relay::wants_feedback() const {
  return transport().reads_are_acked || (transport().data_flags & kFeedbackFlags) != 0;
}

Time Relay::next_turn() const {
  if (waiting_.empty()) return Time::never();
  if (!is_governed(waiting_.front().packet)) return {};
  // A whole window may be lost, with its feedback.
  if (sent_ - acked_ >= window_) return std::max(due_, last_send_ + NicProfile().ack_timeout);
  return transport().repace ? std::min(due_, controller_->timer()) : due_;
}

bool Relay::is_due(Time now) {
  if (has_controller()) controller_at(now);
  return next_turn() <= now;
}

FlowController& Relay::controller_at(Time now) {
  if (controller_->timer() <= now) {
    controller_->on_timer(now);
    follow_controller();
  }
  return *controller_;
}

Packet Relay::send(const WireClock& link, FlowTrack* track, Time now,
                   std::optional<Packet>& probe) {
  const Frame frame = waiting_.front();
  waiting_.pop();
  Packet packet = frame.packet;
  if (packet.has(Packet::kRoceData)) account(frame, track, now);
  if (is_governed(packet)) govern(packet, frame, now, probe);
  if (track != nullptr) track->on_rate(rate_, now);
  outcome_.end = wire_free_ = now + link.time_for(packet.size());
  return packet;
}

void Relay::account(const Frame& frame, FlowTrack* track, Time now) {
  const bool is_resent = highest_psn_ && !psn_before(*highest_psn_, frame.psn);
  if (is_resent) {
    ++outcome_.retransmitted_packets;
  } else {
    highest_psn_ = frame.psn;
    flow_.carried += frame.payload;
  }
  if (track != nullptr) track->on_sent(frame.psn, frame.payload, false, is_resent, now);
  ledger_.charge(is_resent ? Limit::kLoss : Limit::kLineRate, std::min(wire_free_, now));
  ledger_.charge(Limit::kController, std::min(due_, now));
  ledger_.charge(Limit::kPeers, frame.arrived);
  ledger_.charge(std::exchange(waited_for_, Limit::kNicSharing), now);
}

void Relay::govern(Packet& packet, const Frame& frame, Time now, std::optional<Packet>& probe) {
  if (controller_->take_probe_request()) {
    ++outcome_.probes_sent;
    probe = packet;
    probe->kind = PacketKind::kProbe;
    probe->flags = 0;
    probe->set_size(transport().nic.probe_frame);
  }
  if (sent_ - acked_ >= window_) acked_ = sent_;
  sent_ += packet.size();
  if (wants_feedback()) {
    packet.flags |=
        static_cast<uint8_t>(Packet::kAckRequest | (transport().data_flags & kFeedbackFlags));
    packet.echo = static_cast<uint32_t>(now.ns());
    packet.detail = next_number_++;
    if (unanswered_.size() == kMostUnanswered) unanswered_.pop();
    unanswered_.push({packet.detail, sent_});
  }
  last_send_ = now;
  last_frame_ = packet.size();
  controller_->on_sent({.now = now,
                        .wire_size = packet.size() + pacer_.gap(),
                        .psn = frame.psn,
                        .with_probe = probe.has_value(),
                        .last = false});
  follow_controller();
  due_ = now + pacer_.time_for(last_frame_);
}

void Relay::follow_controller() {
  const bool has_moved = controller_->rate() != rate_;
  rate_ = controller_->rate();
  outcome_.controller_acted |= has_moved;
  pacer_.set_rate(rate_);
  if (has_moved && transport().repace) due_ = last_send_ + pacer_.time_for(last_frame_);
  window_ =
      wants_feedback() ? transport().window_for(*controller_, line_rate_, bdp_) : Bytes::max();
}

void Relay::on_cnp(Time now) {
  ++outcome_.cnps;
  if (!has_controller()) return;
  controller_at(now).on_cnp(now);
  follow_controller();
}

void Relay::on_probe_reply(const Telemetry& probe, Time now) {
  ++outcome_.probes_answered;
  controller_at(now).on_probe_reply(probe, now);
  follow_controller();
}

void Relay::on_real_answer(uint32_t psn, bool is_nak, Time now) {
  if (!has_controller() || wants_feedback()) return;
  controller_at(now).on_ack(
      {.now = now, .acked = sent_, .sent = sent_, .psn = psn, .nak = is_nak, .rtt = {}});
  follow_controller();
}

void Relay::on_feedback(const Packet& ack, const Telemetry* telemetry, Time now) {
  for (; !unanswered_.empty() && static_cast<int16_t>(ack.detail - unanswered_.front().number) >= 0;
       unanswered_.pop())
    acked_ = std::max(acked_, unanswered_.front().sent);
  // It may be for an earlier controller's packet, and lack what this one reads.
  if ((transport().data_flags & kFeedbackFlags & ~Packet::kCollectsHops & ~ack.flags) != 0) return;
  controller_at(now).on_ack({.now = now,
                             .acked = acked_,
                             .sent = sent_,
                             .psn = ack.detail,
                             .marked = ack.has(Packet::kEchoesCe),
                             .rtt = Duration::from_ns(static_cast<uint32_t>(now.ns()) - ack.echo),
                             .telemetry = telemetry});
  follow_controller();
}

}  // namespace rocelab
