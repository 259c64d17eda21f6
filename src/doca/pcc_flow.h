// Turns what happens to one queue pair into the events that a card would give a PCC program.
#pragma once

#include <cstdint>
#include <memory>

#include "cc/controller.h"
#include "doca/pcc_context.h"
#include "doca/pcc_nic.h"
#include "doca/sdk.h"

namespace rocelab {

class PccFlow final : public FlowController {
 public:
  PccFlow(PccNic& nic, const FlowContext& flow);

  void on_sent(const SentEvent& sent) override;
  void on_ack(const AckEvent& ack) override;
  void on_cnp(Time now) override;
  void on_probe_sent(Telemetry& probe) override;
  void on_probe_reply(const Telemetry& probe, Time now) override;
  void on_timer(Time now) override;

  uint32_t id() const { return flow_.flow; }
  // Returns the card's own DCQCN's rate, once it has seen this event.
  uint32_t run_internal_algorithm(doca_pcc_dev_event_t& event, Time now);

 private:
  struct Event {
    uint32_t type = 0;
    Time last;  // Of the occurrences that it covers.
    uint32_t flags = 0;
    uint32_t serial = 0;
    std::array<uint32_t, 4> words{};
    Rate responder_rate{};
  };

  void walk_own(StateWalk& walk) override;
  void offer(uint32_t type, PendingEvent& pending, Time now);
  // Returns the time that the handler's printing took.
  Duration deliver(const Event& event, Time now);
  doca_pcc_dev_event_t encode(const Event& event) const;
  void log(const HandlerCall& call, const doca_pcc_dev_event_t& event,
           const doca_pcc_dev_results_t& results, Time now);
  // Gives the program the probe's answer, if there is one, and it is due.
  void offer_answer(Time now);
  void run_internal_timer(Time now);
  bool next_packet_may_end_burst() const;
  void follow_context();
  uint32_t qpn() const;

  PccNic& nic_;
  std::shared_ptr<PccContext> context_;
  uint32_t fraction_ = DOCA_PCC_DEV_MAX_RATE;
  bool all_sent_ = false;
  FlowContext flow_;
  std::optional<Event> answer_;  // It waits out its jitter.
};

}  // namespace rocelab
