#include "doca/pcc_flow.h"

#include <endian.h>

#include <algorithm>

#include "cc/jitter.h"
#include "scenario/tos.h"

namespace rocelab {
namespace {

constexpr uint32_t kFirstQpn = 0x100;
constexpr uint32_t kQpnMask = 0xffffff;
constexpr Bytes kTxUnit = 32_B;
constexpr Bytes kMostOverhead = 128_B;

uint32_t clipped_to_16_bits(int64_t count) {
  return static_cast<uint32_t>(std::min<int64_t>(count, 0xffff));
}

uint32_t port_type_of(Rate rate) {
  constexpr std::array kSpeeds{25_Gbps, 40_Gbps, 50_Gbps, 100_Gbps, 200_Gbps, 400_Gbps};
  return static_cast<uint32_t>(std::ranges::lower_bound(kSpeeds, rate) - kSpeeds.begin());
}

uint32_t fraction_of(const FlowController& controller, Rate line_rate) {
  return std::max(
      1U, static_cast<uint32_t>(ratio(controller.rate(), line_rate) * DOCA_PCC_DEV_MAX_RATE));
}

uint32_t subtype_of(uint32_t type) {
  return type == DOCA_PCC_DEV_EVNT_ROCE_NACK ? DOCA_PCC_DEV_NACK_EVNT_OOS
                                             : DOCA_PCC_DEV_NACK_EVNT_NULL;
}

void note_ignored(const doca_pcc_dev_results_t& results, PccTally& tally) {
  const uint32_t fields = (results.probe_type_slot != 0 ? 1U : 0U) |
                          (results.credits != 0 ? 2U : 0U) |
                          (results.reload_credits != 0 ? 4U : 0U);
  if ((fields & ~tally.ignored_results) != 0) tally.note_ignored_results(fields);
}

}  // namespace

PccFlow::PccFlow(PccNic& nic, const FlowContext& flow)
    : FlowController(flow.line_rate), nic_(nic), context_(nic.context_for(flow)), flow_(flow) {
  follow_context();
}

void PccFlow::on_sent(const SentEvent& sent) {
  PccContext& context = *context_;
  const EventTiming& timing = nic_.view().events;
  all_sent_ = sent.last;
  context.tx.add(sent.psn, sent.now);
  context.tx_bytes += sent.wire_size;
  const Duration idle = sent.now - context.tx.handler_free;
  const bool burst_over =
      idle >= (context.tx.count >= timing.burst_packets ? Duration() : timing.burst_time);
  // The program must hear that its probe has left before it can hear the answer.
  if (burst_over || sent.with_probe || sent.last) {
    const uint32_t counts = clipped_to_16_bits(std::exchange(context.tx_bytes, {}) / kTxUnit) |
                            clipped_to_16_bits(std::exchange(context.tx.count, 0)) << 16U;
    const uint32_t probe_flag = sent.with_probe ? DOCA_PCC_DEV_TX_FLAG_RTT_REQ_SENT : 0;
    const Event event{.type = DOCA_PCC_DEV_EVNT_ROCE_TX,
                      .last = sent.now,
                      .flags = DOCA_PCC_DEV_TX_FLAG_ACK_EXPECTED | probe_flag,
                      .serial = sent.psn,
                      .words = {nic_.view().clock(context.tx.first), counts, qpn()}};
    context.tx.handler_free = sent.now + nic_.busy_time(event.type) + deliver(event, sent.now);
  }
  follow_context();
}

void PccFlow::on_ack(const AckEvent& ack) {
  const uint32_t type = ack.nak ? DOCA_PCC_DEV_EVNT_ROCE_NACK : DOCA_PCC_DEV_EVNT_ROCE_ACK;
  all_sent_ &= !ack.nak;
  if (!nic_.wants(type)) return;
  PendingEvent& pending = ack.nak ? context_->nack : context_->ack;
  // An ACK names the last packet received, and a NAK the one that is missing.
  pending.add(ack.nak ? ack.psn : ack.psn - 1, ack.now);
  if ((nic_.features() & ROCELAB_PCC_ACK_RTT) != 0) context_->ack_rtt = ack.rtt;
  offer(type, pending, ack.now);
}

void PccFlow::on_cnp(Time now) {
  if (!nic_.wants(DOCA_PCC_DEV_EVNT_ROCE_CNP)) return;
  context_->cnp.add(0, now);
  offer(DOCA_PCC_DEV_EVNT_ROCE_CNP, context_->cnp, now);
}

void PccFlow::on_timer(Time now) {
  set_timer(Time::never());
  run_internal_timer(now);
  offer_answer(now);
  offer(DOCA_PCC_DEV_EVNT_ROCE_CNP, context_->cnp, now);
  offer(DOCA_PCC_DEV_EVNT_ROCE_NACK, context_->nack, now);
  offer(DOCA_PCC_DEV_EVNT_ROCE_ACK, context_->ack, now);
}

// What comes while the handler is busy waits, and merges with whatever else comes meanwhile.
void PccFlow::offer(uint32_t type, PendingEvent& pending, Time now) {
  if (pending.count == 0) return;
  if (now < pending.handler_free) {
    set_timer(std::min(timer(), pending.handler_free));
    return;
  }
  const Event event{.type = type,
                    .last = pending.last,
                    .serial = pending.last_serial,
                    .words = {nic_.view().clock(pending.first), pending.first_serial,
                              clipped_to_16_bits(std::exchange(pending.count, 0)),
                              static_cast<uint32_t>(context_->ack_rtt.ns())}};
  pending.handler_free = now + nic_.busy_time(type) + deliver(event, now);
  follow_context();
}

void PccFlow::on_probe_sent(Telemetry& probe) {
  const PccSettings& settings = nic_.shared().settings;
  probe.format = settings.probe;
  probe.for_program = settings.answered_by_program;
  probe.hop_limit = settings.hop_limit;
  probe.custom = settings.probe == ProbeFormat::kCcmad ? context_->custom_header : CustomHeader();
}

// The event comes late by its jitter, so that no timestamp that follows it is an earlier one.
void PccFlow::on_probe_reply(const Telemetry& probe, Time now) {
  if (answer_) {
    answer_->last = now;
    offer_answer(now);
  }
  const NicView& view = nic_.view();
  const Duration noise = view.jitter == nullptr ? Duration() : view.jitter->draw(view, now);
  Event& event = answer_.emplace(
      Event{.type = DOCA_PCC_DEV_EVNT_RTT,
            .last = now + noise,
            .words = {be32toh(probe.answer[0]), be32toh(probe.answer[1]), be32toh(probe.answer[2])},
            .responder_rate = probe.responder_rate});
  if (!probe.for_program) {
    const Duration rtt = Duration::from_ns(view.clock(event.last) - event.words[0]);
    nic_.shared().tally.probe_rtts.add({1, rtt, rtt, rtt});
  }
  // A peer that gives no times of its own leaves zeros.
  if (!probe.for_program && view.jitter != nullptr && event.words[1] != 0) {
    const Duration outward = view.jitter->outward_part_of(noise);
    const auto late = static_cast<uint32_t>((outward - outward % view.events.clock_tick).ns());
    event.words[1] += late;
    event.words[2] += late;
  }
  offer_answer(now);
}

void PccFlow::offer_answer(Time now) {
  if (!answer_) return;
  if (now < answer_->last) return set_timer(std::min(timer(), answer_->last));
  const Event event = *answer_;
  answer_.reset();
  deliver(event, now);
  follow_context();
}

Duration PccFlow::deliver(const Event& event, Time now) {
  const bool routine =
      event.type == DOCA_PCC_DEV_EVNT_ROCE_ACK || event.flags == DOCA_PCC_DEV_TX_FLAG_ACK_EXPECTED;
  if (!nic_.wants(event.type)) return {};
  const bool is_admitted = nic_.admit(event.type, routine, now);
  if (EventCounts* const counts = nic_.view().event_counts) [[unlikely]] {
    const bool has_probe = (event.flags & DOCA_PCC_DEV_TX_FLAG_RTT_REQ_SENT) != 0;
    ++(is_admitted ? counts->handled[event.type]
                   : counts->dropped[has_probe ? EventCounts::kTxWithProbe : event.type]);
  }
  if (!is_admitted) return {};
  PccContext& context = *context_;
  const doca_pcc_dev_event_t raw = encode(event);
  doca_pcc_dev_results_t results{};
  results.rate = context.fraction;
  results.rocelab_window = context.window;

  HandlerCall call{context, id(), this, nic_.next_rank(nic_.view().events.threads),
                   nic_.is_overloaded(event.type, now)};
  nic_.handle(call, raw, results, now);

  if (context.logged) [[unlikely]] {
    log(call, raw, results, now);
  }
  // What a card does at zero is not known. The least rate keeps the flow alive.
  context.fraction = std::clamp(results.rate, 1U, DOCA_PCC_DEV_MAX_RATE);
  context.probe_waiting |= results.rtt_req != 0;
  if (results.rocelab_new_path != 0) change_path();
  if ((results.probe_type_slot | results.credits | results.reload_credits) != 0) [[unlikely]] {
    note_ignored(results, nic_.shared().tally);
  }
  if ((nic_.features() & ROCELAB_PCC_ACK_RTT) != 0) {
    context.window = results.rocelab_window;
  } else if (results.rocelab_window != 0) [[unlikely]] {
    nic_.shared().tally.notes.try_emplace(
        "window-ignored",
        "The controller set a window, which needs an ACK for every packet. Call "
        "rocelab_pcc_use(ROCELAB_PCC_ACK_RTT) in its init.");
  }
  return nic_.view().events.print_time * call.prints;
}

doca_pcc_dev_event_t PccFlow::encode(const Event& event) const {
  const PccSettings& settings = nic_.shared().settings;
  doca_pcc_dev_event_t raw{};
  raw.ev_attr = htobe32(event.type | subtype_of(event.type) << 8U | settings.port << 16U |
                        event.flags << 24U);
  raw.flow_tag = htobe32(context_->tag);
  raw.sn = htobe32(event.serial);
  raw.timestamp = htobe32(nic_.view().clock(event.last));
  for (size_t i = 0; i < event.words.size(); ++i)
    raw.ev_spec_attr.words[i] = htobe32(event.words[i]);
  if (settings.build.dpa == Dpa::kConnectX8) {
    const uint32_t response = event.type == DOCA_PCC_DEV_EVNT_RTT
                                  ? 1U << 8U | port_type_of(event.responder_rate) << 16U
                                  : 0;
    raw.reserved[0] = htobe32(qpn());
    raw.reserved[2] =
        htobe32(((kFirstTtl - flow_.switches) & 0xffU) | response | dscp_of(flow_.tos) << 24U);
  }
  return raw;
}

void PccFlow::log(const HandlerCall& call, const doca_pcc_dev_event_t& event,
                  const doca_pcc_dev_results_t& results, Time now) {
  EventRecord record = record_of(event);
  record.time = now;
  record.flow = id();
  record.slot = context_->slot;
  record.overload = call.overload;
  record.rank = call.rank;
  record.readings = readings_of(nic_.view(), now);
  if (call.has_asked_internal) record.internal_rate = call.internal_rate;
  record.rate_in = context_->fraction;
  note_results(results, context_->bytes, record);
  PccShared& shared = nic_.shared();
  if (shared.logged_flow) return log_event(record, shared.tally);
  context_->logged = false;
  if (std::exchange(shared.keeps_first_event, false)) shared.first_event = record;
}

// A probe leaves with the end of a burst, so that asking for one makes no extra TX event.
bool PccFlow::next_packet_may_end_burst() const {
  const EventTiming& timing = nic_.view().events;
  const Bytes full_burst = (flow_.mtu + kMostOverhead) * timing.burst_packets;
  return context_->tx.count + 1 >= timing.burst_packets ||
         bytes_sent_in(timing.burst_time, rate()) <= full_burst;
}

// Another queue pair of the same context may have changed it since this one last looked.
void PccFlow::follow_context() {
  PccContext& context = *context_;
  if (context.fraction != fraction_) {
    fraction_ = context.fraction;
    set_rate(flow_.line_rate * fraction_ / DOCA_PCC_DEV_MAX_RATE);
  }
  set_window(context.window == 0 ? Bytes::max() : Bytes::from(context.window));
  if (context.probe_waiting && !all_sent_ && next_packet_may_end_burst()) {
    context.probe_waiting = false;
    request_probe();
  }
}

uint32_t PccFlow::run_internal_algorithm(doca_pcc_dev_event_t& event, Time now) {
  ++nic_.shared().tally.passed_to_internal;
  std::unique_ptr<FlowController>& internal = context_->internal;
  if (internal == nullptr) internal = nic_.shared().internal_algorithm->open(flow_);
  if (internal->timer() <= now) internal->on_timer(now);
  const uint32_t type = doca_pcc_dev_get_ev_attr(&event).ev_type;
  if (type == DOCA_PCC_DEV_EVNT_ROCE_CNP) internal->on_cnp(now);
  if (type == DOCA_PCC_DEV_EVNT_ROCE_TX) {
    internal->on_sent(
        {.now = now, .wire_size = kTxUnit * doca_pcc_dev_get_roce_tx_cntrs(&event).sent_32bytes});
  }
  set_timer(std::min(timer(), internal->timer()));
  return context_->internal_fraction = fraction_of(*internal, flow_.line_rate);
}

// The card's DCQCN has timers, which a program has not. They act only while the program lets its
// rate stand.
void PccFlow::run_internal_timer(Time now) {
  PccContext& context = *context_;
  if (context.internal == nullptr || context.fraction != context.internal_fraction) return;
  if (context.internal->timer() <= now) context.internal->on_timer(now);
  context.fraction = context.internal_fraction = fraction_of(*context.internal, flow_.line_rate);
  set_timer(context.internal->timer());
  follow_context();
}

// The program's own timestamps are of its NIC's clock, which stands still in a leap.
void PccFlow::walk_own(StateWalk& walk) {
  walk.inexact();
  PccContext& context = *context_;
  for (PendingEvent* const pending : {&context.tx, &context.cnp, &context.ack, &context.nack}) {
    for (Time* const time : {&pending->first, &pending->last, &pending->handler_free})
      walk.instant(*time);
  }
  if (answer_) walk.instant(answer_->last);
  if (context.internal != nullptr) context.internal->walk(walk);
  nic_.walk(walk);
}

uint32_t PccFlow::qpn() const { return flow_.queue_pair.value_or(kFirstQpn + id()) & kQpnMask; }

}  // namespace rocelab
