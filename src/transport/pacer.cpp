#include "transport/pacer.h"

namespace rocelab {
namespace {

class Uncontrolled final : public FlowController {
 public:
  using FlowController::FlowController;

 private:
  void walk_own(StateWalk& /*walk*/) override {}
};

}  // namespace

void Pacer::open(const FlowContext& context, const TransportSettings& settings, bool may_spray) {
  has_changed_path_ |=
      settings.spray || (controller_ != nullptr && controller_->has_changed_path());
  settings_ = &settings;
  line_rate_ = context.line_rate;
  bdp_ = context.bdp;
  clock_.set_rate(line_rate_);
  controller_.reset();
  view_ = context.nic;
  vf_ = context.vf;
  const bool is_controlled =
      (settings.nic.rp_priority_mask >> settings.priority_of(context.tos) & 1) != 0;
  controller_ = is_controlled ? settings.programs.algorithm->open(context)
                              : std::make_unique<Uncontrolled>(line_rate_);
  if (!settings.spray || !may_spray) {
    selector_.reset();
  } else if (selector_ == nullptr) {
    selector_ =
        (settings.settings->spray != nullptr ? *settings.settings->spray : kOblivious).make();
  }
  due_ = std::min(due_, context.start);
  const bool had_acted = has_acted_;
  take_rate(context.start);
  has_acted_ = had_acted || rate_ != line_rate_;
}

void Pacer::follow(Time now) {
  if (!has_moved()) return;
  take_rate(now);
  if (settings_->repace)
    due_ =
        std::max({last_send_ + clock_.time_for(last_frame_), std::min(due_, now), capped_until_});
}

void Pacer::take_rate(Time now) {
  has_acted_ = true;
  rate_ = controller_->rate();
  if (track_ != nullptr) track_->on_rate(rate_, now);
  window_ = own_window_ = controller_->window();
  if (settings_->window != Window::kNone) {
    const double share = settings_->window == Window::kScaled ? ratio(rate_, line_rate_) : 1;
    window_ = std::min(window_, std::max(bdp_.scaled(share), 1_B));
  }
  if (settings_->nic.paced) clock_.set_rate(std::min(rate_, settings_->rate_limit));
}

void Pacer::send(NicContext& nic, Packet& packet, const WireClock& link, uint32_t psn, bool is_last,
                 Time now) {
  packet.entropy = last_entropy_ =
      selector_ != nullptr ? selector_->next_entropy(now) : controller_->path();
  const bool with_probe = controller_->take_probe_request();
  if (controller_->hears_sends()) {
    controller_->on_sent({.now = now,
                          .wire_size = packet.size() + link.gap(),
                          .psn = psn,
                          .with_probe = with_probe,
                          .last = is_last});
    if (has_moved()) take_rate(now);
  }
  last_send_ = now;
  last_frame_ = packet.size();
  // Lateness earns no credit.
  due_ = now + clock_.time_for(last_frame_);
  if (vf_) [[unlikely]]
    charge_cap(nic, now);
  if (with_probe) [[unlikely]]
    send_probe(nic, packet, now);
  if (packet.has(Packet::kHasRecord)) nic.shard_context.records.attach_to(packet);
}

[[gnu::noinline]] void Pacer::charge_cap(NicContext& nic, Time now) {
  const auto cap = nic.caps.find(vf_.value_or(0));
  if (cap == nic.caps.end()) return;
  capped_until_ = cap->second.charge(last_frame_, now);
  due_ = std::max(due_, capped_until_);
}

// The port fills in its clock as the probe leaves.
[[gnu::noinline]] void Pacer::send_probe(NicContext& nic, Packet probe, Time now) {
  ++probes_sent_;
  probe.flags = 0;
  Telemetry& record = nic.shard_context.records.attach_to(probe).telemetry;
  controller_->on_probe_sent(record);
  if (record.format != ProbeFormat::kCcmad) probe.flags |= Packet::kCollectsHops;
  probe.become(PacketKind::kProbe, ProbeHeader(),
               settings_->nic.probe_frame + 4_B * record.custom.count);
  nic.enqueue(probe, now);
}

void Pacer::on_cnp(NicContext& nic, Time now) {
  catch_up(now);
  ++cnps_;
  nic.shard_context.signals.cnps.add(now, 1);
  controller_->on_cnp(now);
  follow(now);
}

void Pacer::on_probe_reply(const Telemetry& probe, Time now) {
  catch_up(now);
  ++probes_answered_;
  controller_->on_probe_reply(probe, now);
  follow(now);
}

void Pacer::on_timeout(Time now) {
  catch_up(now);
  if (selector_ != nullptr)
    selector_->on_feedback(last_entropy_, PathSelector::Feedback::kTimedOut, now);
  controller_->on_timeout(now);
  follow(now);
}

void Pacer::on_ack(const Received* ack, AckEvent event, uint8_t feedback) {
  if (ack != nullptr) {
    using enum PathSelector::Feedback;
    const Packet& packet = ack->packet();
    event.marked = packet.has(Packet::kEchoesCe);
    if (selector_ != nullptr)
      selector_->on_feedback(packet.entropy,
                             event.nak      ? kLost
                             : event.marked ? kMarked
                                            : kAcked,
                             event.now);
    if (!controller_->hears_acks() && (feedback & Packet::kHasTimestamp) == 0) return;
    // It may answer a packet that an earlier controller sent.
    if ((feedback & (Packet::kHasRecord | Packet::kHasTimestamp) & ~packet.flags) != 0)
        [[unlikely]] {
      return;
    }
    event.rtt = Duration::from_ns(static_cast<uint32_t>(event.now.ns()) - ack->sent_ns());
    if ((feedback & Packet::kHasTimestamp) != 0) {
      if (event.rtt > event.now - hidden_until_ + 1_ns) event.rtt -= hidden_;
      if (view_->jitter != nullptr) event.rtt += view_->jitter->draw(*view_, event.now);
    }
    if (const SideRecord* const record = ack->record()) event.telemetry = &record->telemetry;
  }
  controller_->on_ack(event);
  follow(event.now);
}

void Pacer::walk(StateWalk& walk) {
  controller_->walk(walk);
  if (selector_ != nullptr || window_ != Bytes::max()) walk.inexact();
  for (Time* const time : {&last_send_, &due_, &capped_until_}) walk.instant(*time);
  walk.same(rate_, last_frame_);
  walk.trouble(cnps_);
  walk.total(probes_sent_, probes_answered_);
}

void Pacer::add_to(SenderOutcome& outcome) const {
  outcome.controller_acted = has_acted_;
  outcome.changed_path = has_changed_path_ || controller_->has_changed_path();
  outcome.cnps += cnps_;
  outcome.probes_sent = probes_sent_;
  outcome.probes_answered = probes_answered_;
  outcome.last_rate = rate_;
}

}  // namespace rocelab
