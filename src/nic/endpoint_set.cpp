#include "nic/endpoint_set.h"

namespace rocelab {

void EndpointSet::add_flow(FlowId flow, Time now) {
  unfinished_ += spec_of(flow).is_background() ? 0U : 1U;
  if (nic_.connections[flow].own != nullptr) return start(flow, now);
  timers_.add_start(spec_of(flow).start, flow);
}

const TransportSettings& EndpointSet::settings_for(FlowId flow) const {
  QueuePair* const own = nic_.connections[flow].own.get();
  return own == nullptr ? *nic_.sending : *(own->resolved = nic_.sending->with(own->settings));
}

void EndpointSet::start(FlowId flow, Time now) {
  const FlowSpec& spec = spec_of(flow);
  Connection& connection = nic_.connections[flow];
  const TransportSettings& settings = settings_for(flow);
  connection.sender = connection.kind(spec, *nic_.settings.settings)
                          .make_sender({spec, settings, context_of(flow, now), connection.own.get(),
                                        connection.track});
  connection.sender->seat.port = port_of(flow, false);
  if (connection.own != nullptr) {
    for (const PortId port : connection.own->more_ports)
      connection.sender->more_seats.push_back({port});
  }
  scheduler_.add_sender(*connection.sender, now);
  ++running_;
}

PortId EndpointSet::port_of(FlowId flow, bool reply) const {
  if (node_.port_count() == 1) return 0;
  if (const QueuePair* const own = nic_.connections[flow].own.get())
    return (reply ? own->destination : own->source).port;
  return nic_.shard_context.routes.port_for(node_.id(), spec_of(flow), reply).value_or(0);
}

FlowContext EndpointSet::context_of(FlowId flow, Time now) const {
  const Connection& connection = nic_.connections[flow];
  const QueuePair* const own = connection.own.get();
  const TransportSettings& settings = own == nullptr ? nic_.settings : *own->resolved;
  const FlowSpec& spec = spec_of(flow);
  Rate line_rate =
      node_.ports()[connection.sender ? connection.sender->seat.port : port_of(flow, false)].rate;
  for (size_t i = 0; own != nullptr && i < own->more_ports.size(); ++i)
    line_rate += node_.ports()[own->more_ports[i]].rate;
  return {.nic = &nic_.view,
          .flow = flow,
          .peer = spec.destination,
          .slot = spec.slot,
          .vf = spec.vf,
          .is_negotiated = own == nullptr || own->settings.uses_cm,
          .queue_pair = own == nullptr ? std::nullopt : std::optional(own->source.queue_pair),
          .nics = {spec.source_nic.value_or(0), spec.destination_nic.value_or(0)},
          .tos = settings.tos_of(spec),
          .switches = connection.baseline.switches,
          .start = now,
          .line_rate = line_rate,
          .mtu = settings.mtu,
          .base_rtt = connection.baseline.base_rtt,
          .bdp = connection.baseline.bdp};
}

void EndpointSet::post(FlowId flow, const WorkRequest& request, Time now) {
  if (interposer_ != nullptr) interposer_->on_post(flow, request, now);
  Connection& connection = nic_.connections[flow];
  if (spec_of(flow).source != node_.id()) {
    if (std::ranges::count(requesting_, flow) == 0) requesting_.push_back(flow);
    connection.receiver().post(nic_, request, now);
    timers_.watch(connection.receiver().timer());
  } else if (connection.sender != nullptr) {
    connection.sender->post(nic_, request, now);
    refresh(*connection.sender, now);
  }
}

void EndpointSet::notify(const Listener& listener, const Completion& done, bool is_own_request,
                         Time now) {
  interposer_ != nullptr ? interposer_->on_done(listener, done, is_own_request, now)
                         : listener.tell(nic_, done, is_own_request, now);
  if (listener.application->timer() != Time::never()) timers_.arm();
}

void EndpointSet::on_timer(Time now) {
  while (const std::optional<FlowId> flow = timers_.take_start(now)) start(*flow, now);
  for (Application* const application : timers_.applications())
    while (application->timer() <= now) application->on_timer(nic_, now);
  if (timers_.take_check(now)) {
    scheduler_.for_each_sender([&](Sender& sender) {
      if (sender.timer() > now) return timers_.watch(sender.timer());
      sender.on_timer(nic_, now);
      refresh(sender, now);
    });
    for (const FlowId flow : requesting_) {
      Receiver& receiver = nic_.connections[flow].receiver();
      if (receiver.timer() <= now) receiver.on_timer(nic_, now);
      timers_.watch(receiver.timer());
    }
  }
  timers_.arm();
}

void EndpointSet::change_controller(const TransportSettings& settings, Time now) {
  nic_.sending = &settings;
  scheduler_.for_each_sender([&](Sender& sender) {
    const TransportSettings& own = settings_for(sender.flow());
    sender.change_controller(context_of(sender.flow(), now), own);
    refresh(sender, now);
  });
}

void EndpointSet::on_routes_changed(Time now) {
  scheduler_.for_each_sender([&](Sender& sender) {
    const PortId port = sender.seat.port;
    const PortId better =
        nic_.shard_context.routes.port_for(node_.id(), spec_of(sender.flow()), false)
            .value_or(port);
    if (better == port || nic_.connections[sender.flow()].own != nullptr) return;
    scheduler_.remove_sender(sender);
    sender.seat.port = better;
    scheduler_.add_sender(sender, now);
  });
}

void EndpointSet::end_flow(FlowId flow, SenderOutcome::State state, Time now) {
  Connection& connection = nic_.connections[flow];
  if (spec_of(flow).source != node_.id()) {
    if (std::erase(requesting_, flow) > 0) connection.receiver().post(nic_, {{}, 0}, now);
  } else if (connection.sender != nullptr) {
    retire(*connection.sender, now);
    connection.outcome.state = state;
  } else if (timers_.cancel_start(flow)) {
    unfinished_ -= spec_of(flow).is_background() ? 0U : 1U;
  }
  forget_timers_if_idle();
}

[[gnu::noinline]] void EndpointSet::retire(Sender& sender, Time now) {
  Connection& connection = nic_.connections[sender.flow()];
  connection.outcome = sender.outcome(now);
  connection.acked = sender.acked();
  if (connection.track != nullptr) connection.track->on_rate({}, now);
  if (!spec_of(sender.flow()).is_background()) {
    acked_by_retired_ += sender.acked();
    --unfinished_;
  }
  scheduler_.remove_sender(sender);
  scheduler_.schedule(sender.seat.port, now);
  connection.sender.reset();
  --running_;
  forget_timers_if_idle();
}

// A check that is left over would keep the run going for the length of a timeout.
void EndpointSet::forget_timers_if_idle() {
  if ((running_ > 0 && unfinished_ > 0) || !requesting_.empty()) return;
  timers_.cancel_check();
  timers_.arm();
}

Bytes EndpointSet::acked() const {
  Bytes total = acked_by_retired_;
  scheduler_.for_each_sender([&](const Sender& sender) {
    if (!spec_of(sender.flow()).is_background()) total += sender.acked();
  });
  return total;
}

}  // namespace rocelab
