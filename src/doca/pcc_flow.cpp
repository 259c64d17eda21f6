#include "doca/pcc_flow.h"

#include <endian.h>

#include <algorithm>

namespace rocelab {
namespace {

constexpr uint32_t kFirstQpn = 0x100;
constexpr uint32_t kQpnMask = 0xffffff;
constexpr uint32_t kOneEvent = 1;
constexpr Bytes kTxUnit = 32_B;

uint32_t clipped_to_16_bits(int64_t count) {
  return static_cast<uint32_t>(std::min<int64_t>(count, 0xffff));
}

}  // namespace

void PccFlow::on_sent(const SentEvent& sent) {
  if (burst_packets_++ == 0) burst_start_ = sent.now;
  burst_bytes_ += sent.wire_size;
  const bool burst_over = burst_packets_ >= flow_.events.burst_packets && sent.now >= handler_free_;
  // The program must hear that its probe has left before it can hear the answer.
  if (!burst_over && !sent.with_probe && !sent.last) return;

  const uint32_t counts =
      clipped_to_16_bits(burst_bytes_ / kTxUnit) | clipped_to_16_bits(burst_packets_) << 16U;
  burst_packets_ = 0;
  burst_bytes_ = {};
  handler_free_ = sent.now + flow_.events.handler_time;
  const uint32_t probe_flag = sent.with_probe ? DOCA_PCC_DEV_TX_FLAG_RTT_REQ_SENT : 0;
  deliver({.type = DOCA_PCC_DEV_EVNT_ROCE_TX,
           .flags = DOCA_PCC_DEV_TX_FLAG_ACK_EXPECTED | probe_flag,
           .serial = sent.psn,
           .words = {clock_at(burst_start_), counts, (kFirstQpn + id()) & kQpnMask}},
          sent.now);
}

void PccFlow::on_ack(const AckEvent& ack) {
  const uint32_t type = ack.nak ? DOCA_PCC_DEV_EVNT_ROCE_NACK : DOCA_PCC_DEV_EVNT_ROCE_ACK;
  if (!nic_.wants(type)) return;
  // An ACK names the last packet received, and a NAK the one that is missing.
  const uint32_t psn = ack.nak ? ack.psn : ack.psn - 1;
  deliver({.type = type,
           .subtype = ack.nak ? DOCA_PCC_DEV_NACK_EVNT_OOS : DOCA_PCC_DEV_NACK_EVNT_NULL,
           .serial = psn,
           .words = {clock_at(ack.now), psn, kOneEvent}},
          ack.now);
}

void PccFlow::on_cnp(Time now) {
  deliver({.type = DOCA_PCC_DEV_EVNT_ROCE_CNP, .words = {clock_at(now), 0, kOneEvent}}, now);
}

void PccFlow::on_probe_reply(const ProbeEvent& probe) {
  const uint32_t answered = on_tick(probe.answered_ns);
  deliver({.type = DOCA_PCC_DEV_EVNT_RTT, .words = {on_tick(probe.sent_ns), answered, answered}},
          probe.now);
}

void PccFlow::deliver(const Event& event, Time now) {
  if (!nic_.wants(event.type)) return;
  doca_pcc_dev_event_t raw{};
  raw.ev_attr = htobe32(event.type | event.subtype << 8U | kFlowPort << 16U | event.flags << 24U);
  raw.flow_tag = htobe32(id() + 1);
  raw.sn = htobe32(event.serial);
  raw.timestamp = htobe32(clock_at(now));
  for (size_t i = 0; i < event.words.size(); ++i)
    raw.ev_spec_attr.words[i] = htobe32(event.words[i]);
  doca_pcc_dev_results_t results{};
  results.rate = fraction_;

  nic_.handle(*this, raw, results, now);

  if (results.rtt_req != 0) request_probe();
  // What a card does at zero is not known. The least rate keeps the flow alive.
  fraction_ = std::clamp(results.rate, 1U, DOCA_PCC_DEV_MAX_RATE);
  set_rate(flow_.line_rate * fraction_ / DOCA_PCC_DEV_MAX_RATE);
}

uint32_t PccFlow::run_factory_algorithm(doca_pcc_dev_event_t& event, Time now) {
  if (factory_flow_ == nullptr) factory_flow_ = factory_.open(flow_);
  if (factory_flow_->timer() <= now) factory_flow_->on_timer(now);
  const uint32_t type = doca_pcc_dev_get_ev_attr(&event).ev_type;
  if (type == DOCA_PCC_DEV_EVNT_ROCE_CNP) factory_flow_->on_cnp(now);
  if (type == DOCA_PCC_DEV_EVNT_ROCE_TX) {
    factory_flow_->on_sent(
        {.now = now, .wire_size = kTxUnit * doca_pcc_dev_get_roce_tx_cntrs(&event).sent_32bytes});
  }
  return static_cast<uint32_t>(ratio(factory_flow_->rate(), flow_.line_rate) *
                               DOCA_PCC_DEV_MAX_RATE);
}

uint32_t PccFlow::on_tick(uint32_t nanoseconds) const {
  return nanoseconds - nanoseconds % static_cast<uint32_t>(flow_.events.clock_tick.ns());
}

}  // namespace rocelab
