// The life of the endpoints on one NIC: their start, their timers, their applications, and their
// end.
#pragma once

#include <vector>

#include "nic/interposer.h"
#include "nic/timer_queue.h"
#include "nic/tx_scheduler.h"

namespace rocelab {

class EndpointSet {
 public:
  EndpointSet(Node& node, NicContext& nic, TxScheduler& scheduler)
      : timers_(node), node_(node), nic_(nic), scheduler_(scheduler) {}

  // This host sends the flow. One that has a queue pair of its own starts at once.
  void add_flow(FlowId flow, Time now);
  // `state` becomes that of a sender that is still running. A READ is withdrawn at its destination.
  void end_flow(FlowId flow, SenderOutcome::State state, Time now);
  // Its timers will run. Hearing of a flow is a matter of the connection's listeners.
  void add_application(Application& application) { timers_.add_application(application); }
  void post(FlowId flow, const WorkRequest& request, Time now);
  // For all that it sends, now and later.
  void change_controller(const TransportSettings& settings, Time now);
  void on_routes_changed(Time now);
  void on_timer(Time now);

  // After any call that may have moved the sender's times, or ended it.
  [[gnu::always_inline]] void refresh(auto& sender, Time now) {
    if (sender.is_over()) [[unlikely]]
      return retire(sender, now);
    scheduler_.update(sender, now);
    timers_.watch(sender.timer());
  }
  // The same, after a call that sent nothing. Most ACKs leave the time to send as it was.
  // With the calls that a controller is spared, the shallower agenda and the trays that are read in
  // place, this gains 3%.
  [[gnu::always_inline]] void refresh_if_moved(auto& sender, Time now) {
    if (sender.is_over() || !scheduler_.is_up_to_date(sender)) return refresh(sender, now);
    timers_.watch(sender.timer());
  }
  void notify(const Listener& listener, const Completion& done, bool is_own_request, Time now);

  // These are for leaps in time. Null takes the interposer away.
  void interpose(Interposer* interposer) { interposer_ = interposer; }
  const std::vector<Application*>& applications() const { return timers_.applications(); }
  void walk(StateWalk& walk) { timers_.walk(walk); }
  bool has_senders() const { return running_ > 0; }
  void arm_timers() { timers_.arm(); }
  Time next_start() const { return timers_.next_start(); }
  void count_skipped(Bytes payload) { acked_by_retired_ += payload; }

  // The port that this direction of the flow leaves by.
  PortId port_of(FlowId flow, bool reply) const;
  FlowContext context_of(FlowId flow, Time now) const;
  bool has_timers() const { return timers_.next() != Time::never(); }
  // These two leave out background traffic.
  bool is_done() const { return unfinished_ == 0; }
  Bytes acked() const;

 private:
  const FlowSpec& spec_of(FlowId flow) const { return nic_.shard_context.flows[flow]; }
  // A queue pair's own are worked out afresh.
  const TransportSettings& settings_for(FlowId flow) const;
  void start(FlowId flow, Time now);
  void retire(Sender& sender, Time now);
  void forget_timers_if_idle();

  TimerQueue timers_;
  Node& node_;
  NicContext& nic_;
  TxScheduler& scheduler_;
  Interposer* interposer_ = nullptr;
  std::vector<FlowId> requesting_;  // Those whose receivers have requests of their own.
  size_t unfinished_ = 0;
  size_t running_ = 0;
  Bytes acked_by_retired_;  // With what was skipped.
};

}  // namespace rocelab
