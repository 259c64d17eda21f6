// The life of a host's queue pairs: start, timeouts, pauses, a change of port, and the end.
#include <algorithm>

#include "fabric/nic/host.h"

namespace rocelab {

void Host::add_flow(FlowId flow) {
  const FlowSpec& spec = around().flows[flow];
  queue_pairs_ += spec.is_background() ? 0U : 1U;
  to_start_.emplace_back(spec.start, flow);
  std::ranges::push_heap(to_start_, std::greater());
  set_timer();
}

void Host::on_timer(Time now) {
  for (; !to_start_.empty() && to_start_[0].first <= now; to_start_.pop_back(), ++started_) {
    std::ranges::pop_heap(to_start_, std::greater());
    start_flow(to_start_.back().second, now);
  }
  for (Rank* const rank : ranks_) serve(*rank, now);
  if (check_timeouts_at_ <= now) {
    check_timeouts_at_ = Time::never();
    for (const Sending& sending : sending_) {
      sending.arbiter.for_each([&](Requester& sender) {
        if (sender.timeout_at() > now) {
          check_timeouts_at_ = std::min(check_timeouts_at_, sender.timeout_at());
          return;
        }
        const int64_t timeouts = sender.timeouts();
        sender.on_timeout(now);
        if (live_ != nullptr) count_timeout(sender, timeouts);
        after_change(sender, now);
      });
    }
  }
  if (live_ != nullptr && live_->check_reads_at <= now) check_reads(now);
  if (live_ != nullptr && live_->serve_relays_at <= now) serve_relays(now);
  set_timer();
}

PortId Host::port_of(FlowId flow, bool reply) const {
  if (port_count() == 1) return 0;
  if (const LiveFlow* const live = connections_[flow].live.get())
    return (reply ? live->destination : live->source).port;
  return around().routes.port_for(id(), around().flows[flow], reply).value_or(0);
}

const Transport& Host::transport_for(FlowId flow) const {
  if (const LiveFlow* const live = connections_[flow].live.get()) return *live->transport;
  return around().flows[flow].is_background() ? datagram_transport_ : *sending_transport_;
}

FlowContext Host::context_of(FlowId flow, PortId port, Time now) const {
  const LiveFlow* const live = connections_[flow].live.get();
  const Transport& transport = live == nullptr ? transport_ : transport_for(flow);
  const FlowSpec& spec = around().flows[flow];
  const FlowBaseline& baseline = connections_[flow].baseline;
  return {.nic = &view_,
          .flow = flow,
          .peer = spec.destination,
          .slot = spec.slot,
          .is_negotiated = live == nullptr || live->settings.uses_cm,
          .queue_pair = live == nullptr ? std::nullopt : std::optional(live->source.queue_pair),
          .tos = transport.tos_of(spec),
          .switches = baseline.switches,
          .start = now,
          .line_rate = spec.is_background() ? spec.background_rate : ports()[port].rate,
          .mtu = transport.mtu,
          .base_rtt = baseline.base_rtt,
          .bdp = baseline.bdp};
}

void Host::start_flow(FlowId flow, Time now) {
  const FlowSpec& spec = around().flows[flow];
  Connection& connection = connections_[flow];
  const PortId port = port_of(flow, false);
  connection.requester = std::make_unique<Requester>(spec, context_of(flow, port, now),
                                                     transport_for(flow), connection.track);
  seat(*connection.requester, port, now);
  if (connection.live != nullptr && connection.live->posted > 0)
    post({flow, connection.live->posted}, now);
}

void Host::change_controller(const Transport& transport, Time now) {
  sending_transport_ = &transport;
  const auto renew = [&](FlowId flow) {
    if (LiveFlow* const live = connections_[flow].live.get())
      *live->transport = transport.with(live->settings);
  };
  for (const auto& waiting : to_start_) renew(waiting.second);
  if (live_ != nullptr) {
    for (auto& [flow, relay] : live_->relays) {
      renew(flow);
      if (relay.has_controller()) open_controller(flow, relay, now);
    }
    plan_relays(now);
  }
  for (PortId port = 0; port < port_count(); ++port) {
    sending_[port].arbiter.for_each([&](Requester& sender) {
      if (around().flows[sender.flow()].is_background()) return;
      renew(sender.flow());
      sender.change_controller(context_of(sender.flow(), port, now), transport_for(sender.flow()));
      after_change(sender, now);
    });
  }
}

void Host::seat(Requester& sender, PortId port, Time now) {
  sender.seat().port = port;
  sender.set_paused((port_at(port).pause.stopped() & bit(sender.priority())) != 0, now);
  sending_[port].arbiter.add(sender);
  schedule_departure(port, now);
}

void Host::retire(Requester& sender, Time now) {
  Connection& connection = connections_[sender.flow()];
  connection.outcome = sender.outcome(now);
  if (connection.track != nullptr) connection.track->on_rate({}, now);
  acked_by_retired_ += sender.acked();
  sending_[sender.seat().port].arbiter.remove(sender);
  connection.requester.reset();
  if (++retired_ == started_ || is_done()) {
    check_timeouts_at_ = Time::never();
    set_timer();
  }
}

void Host::set_timer() {
  const Time next_start = to_start_.empty() ? Time::never() : to_start_[0].first;
  const Time next_live =
      live_ == nullptr ? Time::never() : std::min(live_->check_reads_at, live_->serve_relays_at);
  agenda().set(timer_slot(),
               std::min({next_start, check_timeouts_at_, next_iteration(), next_live}));
}

void Host::on_pause_change(PortId port, Time now) {
  const PauseState& pause = port_at(port).pause;
  Sending& sending = sending_[port];
  sending.stopped = transport_.nic.acks_obey_pause ? pause.stopped() : 0;
  sending.arbiter.for_each([&](Requester& sender) {
    sender.set_paused((pause.stopped() & bit(sender.priority())) != 0, now);
    sending.arbiter.update(sender);
  });
  if (live_ != nullptr) plan_relays(now);
  set_pause_timer(port);
  schedule_departure(port, now);
}

void Host::on_routes_changed(Time now) {
  for (PortId port = 0; port < port_count(); ++port) {
    sending_[port].arbiter.for_each([&](Requester& sender) {
      const FlowSpec& spec = around().flows[sender.flow()];
      const PortId better = around().routes.port_for(id(), spec, false).value_or(port);
      if (better == port || connections_[sender.flow()].live != nullptr) return;
      sending_[port].arbiter.remove(sender);
      seat(sender, better, now);
    });
  }
}

bool Host::has_plans() const {
  const auto will_send = [](const Sending& sending) {
    return (sending.ready() & ~Sending::kPauseDue) != 0 ||
           sending.arbiter.next_turn() != Time::never();
  };
  const auto will_deliver = [](const Intake& intake) {
    return intake.next_delivery() != Time::never();
  };
  return !to_start_.empty() || next_iteration() != Time::never() ||
         check_timeouts_at_ != Time::never() || std::ranges::any_of(sending_, will_send) ||
         std::ranges::any_of(intakes_, will_deliver);
}

void Host::for_each_held(const std::function<void(const Packet&)>& visit) const {
  for (const Sending& sending : sending_) {
    for (const Ring<Packet>& queue : sending.control) {
      for (uint32_t i = 0; i < queue.size(); ++i) visit(queue[i]);
    }
  }
  for (const Intake& intake : intakes_) intake.for_each(visit);
  if (live_ == nullptr) return;
  for (const auto& entry : live_->relays) entry.second.for_each(visit);
}

void Host::for_each_sender(const std::function<void(const Requester&)>& visit) const {
  for (const Sending& sending : sending_) sending.arbiter.for_each(visit);
}

Bytes Host::acked() const {
  Bytes total = acked_by_retired_;
  for (const Sending& sending : sending_) {
    sending.arbiter.for_each([&](const Requester& sender) { total += sender.acked(); });
  }
  return total;
}

}  // namespace rocelab
