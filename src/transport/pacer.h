// The only code that drives a controller. It turns its rate into a time to send, and picks each
// packet's path.
#pragma once

#include <memory>

#include "routing/path_selector.h"
#include "transport/endpoint.h"

namespace rocelab {

class Pacer {
 public:
  Pacer(const SenderSetup& setup, bool may_spray)
      : clock_(setup.context.line_rate, setup.settings.nic.framing),
        due_(setup.context.start),
        track_(setup.track) {
    open(setup.context, setup.settings, may_spray);
  }
  // A new controller takes the place of any that it had.
  void open(const FlowContext& context, const TransportSettings& settings, bool may_spray);

  Time due() const { return due_; }
  // What makes it wait until then.
  Limit limit() const { return vf_ && due_ == capped_until_ ? Limit::kVfCap : Limit::kController; }
  // A controller's timer may bring that forward, so the sender must be asked again by this time.
  Time next_look() const { return settings_->repace ? std::min(due_, controller_->timer()) : due_; }
  Bytes window() const { return window_; }
  Bytes bdp() const { return bdp_; }
  // Runs the controller's timers. It returns whether there were any, and so the window may have
  // moved.
  bool catch_up(Time now) {
    if (controller_->timer() > now) return false;
    controller_->on_timer(now);
    follow(now);
    return true;
  }

  // The packet is leaving now. This gives it its path, and sends any probe that is to follow it.
  void send(NicContext& nic, Packet& packet, const WireClock& link, uint32_t psn, bool is_last,
            Time now);
  // Each of these catches up first.
  void on_cnp(NicContext& nic, Time now);
  void on_probe_reply(const Telemetry& probe, Time now);
  void on_timeout(Time now);
  // This one is for after catch_up(). The controller hears nothing of an ACK that lacks the flags
  // of the `feedback` that it reads. `ack` is null if it is no packet of the model's.
  void on_ack(const Received* ack, AckEvent event, uint8_t feedback);

  void add_to(SenderOutcome& outcome) const;

  void walk(StateWalk& walk);
  // A leap of this length has just ended, which no round trip is to include.
  void hide(Duration length, Time now) {
    hidden_ = length;
    hidden_until_ = now;
  }

 private:
  bool has_moved() const {
    return controller_->rate() != rate_ || controller_->window() != own_window_;
  }
  void follow(Time now);
  void take_rate(Time now);
  void charge_cap(NicContext& nic, Time now);
  void send_probe(NicContext& nic, Packet probe, Time now);

  const TransportSettings* settings_ = nullptr;
  std::unique_ptr<FlowController> controller_;
  std::unique_ptr<PathSelector> selector_;  // Null leaves the path to the controller.
  Rate line_rate_;
  Rate rate_;
  WireClock clock_;
  Bytes bdp_;
  Bytes own_window_;  // The controller's, before the NIC's limit.
  Bytes window_;
  Time last_send_;
  Bytes last_frame_;
  Time due_;
  FlowTrack* track_;
  uint8_t last_entropy_ = 0;
  bool has_acted_ = false;
  bool has_changed_path_ = false;
  std::optional<uint8_t> vf_;
  Time capped_until_;
  const NicView* view_ = nullptr;
  int64_t cnps_ = 0;
  int64_t probes_sent_ = 0;
  int64_t probes_answered_ = 0;
  Duration hidden_;
  Time hidden_until_;
};

}  // namespace rocelab
