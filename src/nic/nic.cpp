#include "nic/nic.h"

#include "nic/doorbell.h"

namespace rocelab {

Nic::Nic(NodeId id, ShardContext& shard, const TransportSettings& own, std::span<Connection> all)
    : Node(id, shard),
      NicContext(shard, own, all, id),
      scheduler_(*this, own),
      endpoints_(*this, *this, scheduler_) {
  view.id = id;
  view.shard = shard.shard;
  view.clock_offset =
      own.nic.clock_start + Duration::from_ns(own.nic.clock_spread.scaled(random.uniform()).ns());
  view.events = own.nic.events;
  if (port_count() > 0) {
    const PortId first = shard.scenario.topology.first_nic(id).port;
    view.line_rate = port_at(first).rate;
    view.sent = &wire(first).sent.bytes;
    view.received = &received(first).bytes;
    if (!jitter.is_off()) view.jitter = &jitter;
  }
}

void Nic::run(Span span, std::span<const Letter> letters) {
  run_slots(
      *this, span, letters, [&](const Letter& letter, Time now) __attribute__((always_inline)) {
        on_arrival(letter, now);
      });
}

void Nic::prefetch(size_t step, std::span<const Letter> letters) const {
  if (port_count() == 0) return;
  scheduler_.prefetch(step);
  if (step == 2 && (sending->data_flags & Packet::kCollectsHops) != 0) prefetch_telemetry(letters);
  if (step > 0) return;
  fetch_soon(&wire(0));
  fetch_soon(&received(0));
  if (letters.empty() || letters[0].inlet() == port_count() ||
      letters[0].as<Packet>().flow >= connections.size())
    return;
  const auto& packet = letters[0].as<Packet>();
  const Connection& connection = connections[packet.flow];
  __builtin_prefetch(packet.is_reply() ? static_cast<const void*>(&connection.sender)
                                       : &connection);
  __builtin_prefetch(&connection.at_destination);
}

// Under HPCC, this gains about 10%.
void Nic::prefetch_telemetry(std::span<const Letter> letters) const {
  for (const Letter& letter : letters) {
    const auto& packet = letter.as<Packet>();
    if (letter.inlet() < port_count() && packet.is_reply() && packet.has(Packet::kHasRecord))
      shard().records.prefetch(packet);
  }
}

[[gnu::always_inline]] inline void Nic::on_arrival(const Letter& letter, Time now) {
  const PortId port = letter.inlet();
  if (port == port_count()) [[unlikely]] {
    const auto& rung = letter.as<Doorbell>();
    return endpoints_.post(rung.flow, {rung.size, rung.count, 0, rung.is_last}, now);
  }
  const Packet& packet = receive(letter);
  if (packet.kind == PacketKind::kPause) [[unlikely]]
    return receive_pause(port, packet, now);
  if (!counters.empty()) [[unlikely]]
    return take_counted(port, packet, now);
  take(port, packet, now);
}

[[gnu::always_inline]] inline void Nic::take(PortId port, const Packet& packet, Time now) {
  if (packet.destination != id()) [[unlikely]] {
    // It is from a neighbouring host that had no route left, and fell back on its first port.
    drop_unrouted(port, packet, now);
  } else if (packet.is_reply()) {
    if (packet.kind == PacketKind::kCnp && !settings.nic.reaction_delay.is_zero()) [[unlikely]]
      return delay_reaction(port, packet, now);
    deliver_to_sender(port, packet, now);
  } else if (rx_buffers_.empty() || !packet.is_for_memory() || !rx_buffers_[port].is_in_the_way())
      [[likely]] {
    deliver_to_receiver(port, packet, now);
  } else {
    const bool lossless = has_bit(settings.nic.pause_priorities, settings.priority_of(packet.tos));
    if (!rx_buffers_[port].admit(packet, lossless, now))
      drop(port_at(port).events.buffer_drops, packet, now);
    review_rx_buffer(port, now);
  }
}

[[gnu::always_inline]] inline void Nic::deliver_to_sender(PortId port, const Packet& packet,
                                                          Time now) {
  Connection& connection = connections[packet.flow];
  Received arrived(packet, port, shard().records);
  if (connection.sender == nullptr) [[unlikely]] {
    if (packet.kind != PacketKind::kCnp) return;
    ++connection.outcome.cnps;
    return shard().signals.cnps.add(now, 1);
  }
  dispatch(
      *connection.sender, [&](auto& sender) __attribute__((always_inline)) {
        const int64_t before = sender.completed();
        sender.on_packet(*this, arrived, now);
        const Listener& listener = connection.at_source;
        if (listener.application == nullptr || sender.completed() == before) [[likely]]
          return endpoints_.refresh_if_moved(sender, now);
        const Completion done{packet.flow, listener.index, sender.completed() - before,
                              sender.completed(), sender.last_completed_id()};
        endpoints_.refresh(sender, now);
        endpoints_.notify(listener, done, true, now);
      });
}

[[gnu::always_inline]] inline void Nic::deliver_to_receiver(PortId port, const Packet& packet,
                                                            Time now) {
  Connection& connection = connections[packet.flow];
  Received arrived(packet, port, shard().records);
  const Listener& listener = connection.at_destination;
  const Receiver& receiver = connection.receiver();
  const int64_t before = receiver.completed();
  connection.receive(*this, arrived, now);
  if (listener.application == nullptr || receiver.completed() == before) return;
  endpoints_.notify(
      listener,
      {packet.flow, listener.index, receiver.completed() - before, receiver.completed(), 0},
      receiver.is_requester(), now);
}

[[gnu::always_inline]] inline void Nic::emit(PortId port, const Packet& packet, Time now) {
  if (!counters.empty()) [[unlikely]]
    return emit_counted(port, packet, now);
  send(port, packet, now);
}

[[gnu::always_inline]] inline void Nic::reply(const Packet& packet, Time now) {
  const PortId port = port_count() == 1 ? 0 : endpoints_.port_of(packet.flow, true);
  if (scheduler_.is_clear(port, packet.tos, now)) {
    emit(port, packet, now);
    if (!scheduler_.has_data(port)) return;
  } else {
    scheduler_.add_control(port, Packet(packet));
  }
  scheduler_.schedule(port, now);
}

void Nic::reply_later(const Packet& cnp, Time now) {
  cnps_out_.add({now + settings.nic.cnp_delay, 0, cnp});
  set_pause_timer(0);
}

[[gnu::noinline]] void Nic::delay_reaction(PortId port, const Packet& cnp, Time now) {
  cnps_in_.add({now + settings.nic.reaction_delay, port, cnp});
  set_pause_timer(0);
}

[[gnu::noinline]] void Nic::release_cnps(Time now) {
  while (const auto cnp = cnps_out_.take(now)) enqueue(cnp->packet, now);
  while (const auto cnp = cnps_in_.take(now)) deliver_to_sender(cnp->port, cnp->packet, now);
}

// A probe follows its flow's data, also where new routes would now choose another port.
void Nic::enqueue(const Packet& packet, Time now) {
  const PortId port = packet.is_reply() ? endpoints_.port_of(packet.flow, true)
                                        : connections[packet.flow].sender->seat.port;
  scheduler_.add_control(port, packet);
  scheduler_.schedule(port, now);
}

[[gnu::always_inline]] inline void Nic::on_departure(PortId port, Time now) {
  if (scheduler_.has_control(port)) {
    send_control(port, now);
  } else if (Sender* const picked = scheduler_.pick_sender(port, now)) {
    return dispatch(
        *picked, [&](auto& sender) __attribute__((always_inline)) {
          emit(port, sender.next_packet(*this, wire(port).clock, now), now);
          endpoints_.refresh(sender, now);
        });
  }
  scheduler_.schedule(port, now);
}

void Nic::send_control(PortId port, Time now) {
  if (std::optional<Packet> packet = scheduler_.take_control(port)) {
    if (packet->kind == PacketKind::kProbe)
      packet->become(packet->kind, ProbeHeader{view.clock(now)}, packet->size());
    return emit(port, *packet, now);
  }
  const Packet frame = rx_buffers_[port].pauses.make_frame(
      settings.nic.pause_priorities, {.whole_link = settings.settings->link_pause}, port_at(port),
      now);
  set_pause_timer(port);
  send(port, frame, now);
}

void Nic::keep_counters() {
  counters.resize(port_count());
  steering_.resize(port_count());
  event_counts_ = std::make_unique<EventCounts>();
  view.event_counts = event_counts_.get();
}

[[gnu::noinline]] void Nic::emit_counted(PortId port, Packet packet, Time now) {
  if (is_steered(port) && !steering_[port]->pass_outwards(packet))
    return shard().records.release(packet);
  NicCounters& own = counters[port];
  own.sent[settings.priority_of(packet.tos)].add(packet);
  if (!packet.is_rdma()) own.other_sent.add(packet);
  own.data_sent += packet.kind == PacketKind::kData ? 1 : 0;
  own.probes_sent += packet.kind == PacketKind::kProbe ? 1 : 0;
  own.probe_answers_sent += packet.kind == PacketKind::kProbeReply ? 1 : 0;
  own.np_cnp_sent += packet.kind == PacketKind::kCnp ? 1 : 0;
  send(port, packet, now);
}

[[gnu::noinline]] void Nic::take_counted(PortId port, Packet packet, Time now) {
  if (is_steered(port) && !steering_[port]->pass_inwards(packet))
    return shard().records.release(packet);
  NicCounters& own = counters[port];
  own.received[settings.priority_of(packet.tos)].add(packet);
  if (!packet.is_rdma()) own.other_received.add(packet);
  if (packet.kind == PacketKind::kData || packet.kind == PacketKind::kRealData)
    own.np_ecn_marked_roce_packets += packet.is_ce() ? 1 : 0;
  if (packet.kind == PacketKind::kCnp)
    ++(connections[packet.flow].sender != nullptr ? own.rp_cnp_handled : own.rp_cnp_ignored);
  own.probes_received += packet.kind == PacketKind::kProbe ? 1 : 0;
  own.probe_answers_received += packet.kind == PacketKind::kProbeReply ? 1 : 0;
  own.rx_read_requests += packet.kind == PacketKind::kReadRequest ? 1 : 0;
  take(port, packet, now);
}

RxBuffer& Nic::rx_buffer(PortId port) {
  const Scenario& scenario = shard().scenario;
  while (rx_buffers_.size() < port_count()) {
    const LinkEnd end{id(), static_cast<PortId>(rx_buffers_.size())};
    const Duration round_trip =
        scenario.flight_time(end) + scenario.flight_time(scenario.topology.far_end(end));
    rx_buffers_.emplace_back(bytes_sent_in(round_trip, scenario.topology.cable_at(end).speed) +
                             kLargestMtu * 4);
  }
  return rx_buffers_[port];
}

void Nic::set_receiver_fault(const ReceiverFault& fault, Time now) {
  for (PortId port = 0; port < port_count(); ++port) {
    rx_buffer(port).set_fault(fault);
    review_rx_buffer(port, now);
  }
}

void Nic::set_stalled(PortId port, bool stalled, Time now) {
  rx_buffer(port).set_stalled(stalled, now);
  review_rx_buffer(port, now);
}

void Nic::review_rx_buffer(PortId port, Time now) {
  PauseSender& pauses = rx_buffers_[port].pauses;
  const PriorityMask wanted = rx_buffers_[port].wants_pause() ? settings.nic.pause_priorities : 0;
  if (wanted != pauses.stopping || pauses.refresh_at <= now) {
    pauses.stopping = wanted;
    pauses.refresh_at = Time::never();
    scheduler_.add_pause_frame(port);
    scheduler_.schedule(port, now);
  }
  set_pause_timer(port);
}

void Nic::set_pause_timer(PortId port) {
  Time next = port_at(port).pause.next_expiry();
  if (port == 0) next = std::min({next, cnps_out_.next(), cnps_in_.next()});
  if (!rx_buffers_.empty())
    next = std::min({next, rx_buffers_[port].next_delivery(), rx_buffers_[port].pauses.refresh_at});
  agenda().set(pause_slot(port), next);
}

void Nic::on_pause_timer(PortId port, Time now) {
  release_cnps(now);
  PauseState& pause = port_at(port).pause;
  if (pause.next_expiry() <= now) {
    pause.expire(now);
    on_pause_change(port, now);
  }
  if (!rx_buffers_.empty()) {
    while (rx_buffers_[port].next_delivery() <= now)
      deliver_to_receiver(port, rx_buffers_[port].deliver(), now);
    review_rx_buffer(port, now);
  }
  set_pause_timer(port);
}

void Nic::on_pause_change(PortId port, Time now) {
  scheduler_.follow_pauses(port, now);
  set_pause_timer(port);
}

void Nic::reconfigure(Time now) {
  for (PortId port = 0; port < port_count(); ++port) {
    obey_only_configured_pauses(port, now);
    if (!rx_buffers_.empty()) review_rx_buffer(port, now);
  }
}

// A link that changes its speed has gone down and come up, so controllers begin afresh.
void Nic::on_speed_changed(Time now) {
  view.line_rate = port_at(shard().scenario.topology.first_nic(id()).port).rate;
  endpoints_.change_controller(*sending, now);
}

bool Nic::has_plans() const {
  return endpoints_.has_timers() || scheduler_.has_plans() || cnps_out_.next() != Time::never() ||
         std::ranges::any_of(rx_buffers_, [](const RxBuffer& buffer) {
           return buffer.next_delivery() != Time::never();
         });
}

void Nic::for_each_held(const std::function<void(const Packet&)>& visit) const {
  scheduler_.for_each_held(visit);
  cnps_out_.for_each(visit);
  cnps_in_.for_each(visit);
  for (const RxBuffer& buffer : rx_buffers_) buffer.for_each(visit);
}

}  // namespace rocelab
