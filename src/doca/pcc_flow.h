// Turns what happens to one flow into the events that a card would give a PCC program.
#pragma once

#include <cstdint>
#include <memory>

#include "cc/controller.h"
#include "doca/pcc_nic.h"
#include "doca/sdk.h"

namespace rocelab {

class PccFlow final : public FlowController {
 public:
  // `factory` is what the program gets when it asks for the card's own algorithm.
  PccFlow(PccNic& nic, Algorithm& factory, const FlowContext& flow)
      : FlowController(flow.line_rate), nic_(nic), flow_(flow), factory_(factory) {}

  void on_sent(const SentEvent& sent) override;
  void on_ack(const AckEvent& ack) override;
  void on_cnp(Time now) override;
  void on_probe_reply(const ProbeEvent& probe) override;

  uint32_t id() const { return flow_.flow; }
  doca_pcc_dev_algo_ctxt_t& context() { return context_; }
  // Returns the factory algorithm's rate once it has seen this event.
  uint32_t run_factory_algorithm(doca_pcc_dev_event_t& event, Time now);

 private:
  struct Event {
    uint32_t type = 0;
    uint32_t subtype = 0;
    uint32_t flags = 0;
    uint32_t serial = 0;
    std::array<uint32_t, 3> words{};
  };

  void deliver(const Event& event, Time now);
  uint32_t on_tick(uint32_t nanoseconds) const;
  uint32_t clock_at(Time time) const { return on_tick(static_cast<uint32_t>(time.ns())); }

  PccNic& nic_;
  // The burst that the next TX event will cover.
  int64_t burst_packets_ = 0;
  Bytes burst_bytes_;
  Time burst_start_;
  Time handler_free_;
  FlowContext flow_;
  uint32_t fraction_ = DOCA_PCC_DEV_MAX_RATE;
  doca_pcc_dev_algo_ctxt_t context_{};
  Algorithm& factory_;
  std::unique_ptr<FlowController> factory_flow_;
};

}  // namespace rocelab
