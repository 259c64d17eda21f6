#include "fabric/switch/switch.h"

#include <bit>

namespace rocelab {

void Switch::run_until(Time end, Outbox& outbox) {
  const uint32_t count = port_count();
  for (auto event = agenda().first(); event.time < end; event = agenda().first()) {
    if (event.slot < count) {
      on_arrival(event.slot, event.time, outbox);
    } else if (event.slot < 2 * count) [[likely]] {
      on_departure(event.slot - count, event.time, outbox);
    } else if (event.slot < 3 * count) {
      on_pause_timer(event.slot - 2 * count, event.time);
    } else {
      on_watchdog_poll(event.time);
    }
  }
}

[[gnu::always_inline]] inline void Switch::on_arrival(PortId ingress, Time now, Outbox& outbox) {
  Packet packet = receive(ingress);
  if (packet.kind == PacketKind::kPause) [[unlikely]] {
    receive_pause(ingress, packet, now);
    return;
  }
  const Classified classified = classifiers_[classifier_of_port_[ingress]][dscp_of(packet.tos)];
  if (classified.group != usual_group_) [[unlikely]] {
    detail(ingress).groups[classified.group].received.add(packet);
  }

  const auto choices = around().routes.next_hops(id(), packet.destination);
  if (choices.empty()) [[unlikely]] {
    drop(port_at(ingress).events.no_route_drops, packet, now);
    return;
  }
  PortId out = choices[0];
  if (is_adaptive_ && choices.size() > 1 && packet.kind == PacketKind::kData) [[unlikely]] {
    out = least_loaded(choices, classified.priority, now);
  } else if (choices.size() > 1) {
    const FlowKey key = FlowKey::of(around().flows[packet.flow], packet.is_reply(), packet.entropy);
    out = choices[ecmp_hash(key, id()) % static_cast<uint32_t>(choices.size())];
  }

  const Egress& egress = egress_[out];
  const uint8_t traffic_class = egress.class_of_priority[classified.priority];
  if (classified.rewritten) [[unlikely]] {
    packet.tos = with_dscp(packet.tos, qos_of(out).dscp_of_priority[classified.priority]);
  }
  if (packet.kind == PacketKind::kProbe) [[unlikely]] {
    note_probe(packet, {id(), ingress, out, traffic_class, now});
  }
  const bool must_wait = egress.on_agenda ||
                         has_bit(egress.stopped | egress.policed, traffic_class) ||
                         now < port_at(out).busy_until;
  if (!must_wait && buffer_.is_calm()) {
    forward(out, packet, traffic_class, now, outbox);
    return;
  }
  enqueue(out, packet, buffer_.charge_for(ingress, classified.group, traffic_class, packet.size()),
          now);
  if (!must_wait) on_departure(out, now, outbox);
}

[[gnu::always_inline]] inline void Switch::enqueue(PortId out, const Packet& packet,
                                                   const Charge& charge, Time now) {
  Egress& egress = egress_[out];
  std::unique_ptr<Queue>& queue = egress.queues[charge.traffic_class];
  if (queue == nullptr) [[unlikely]] {
    queue = make_queue(out, charge.traffic_class);
  }
  const bool policed = has_bit(egress.policed, charge.traffic_class);
  if (policed && polices(out, packet, charge, now)) [[unlikely]] {
    return;
  }

  const SharedBuffer::Verdict verdict = buffer_.admit(charge, out, queue->account, [&] {
    Bytes held;
    for (uint32_t left = egress.waiting; left != 0; left &= left - 1) {
      const QueueAccount& other =
          egress.queues[static_cast<size_t>(std::countr_zero(left))]->account;
      if (other.pool == queue->account.pool) held += other.held;
    }
    return held;
  });
  if (verdict != SharedBuffer::Verdict::kAdmitted) [[unlikely]] {
    if (verdict != SharedBuffer::Verdict::kAdmittedAndPause) {
      refuse(out, packet, charge, verdict, now);
      return;
    }
    stop_peer(charge, out, now);
  }

  queue->history.record(queue->bytes, now);
  queue->frames.push({packet, charge});
  queue->bytes += packet.size();
  egress.queued += packet.size();
  egress.waiting |= bit(charge.traffic_class);
  if (QueueObserver* observer = around().observers.queues) [[unlikely]] {
    observer->on_queue_change({id(), out}, now, egress.queued);
  }
  if (!egress.on_agenda || policed) schedule_departure(out, now);
}

[[gnu::always_inline]] inline void Switch::on_departure(PortId out, Time now, Outbox& outbox) {
  const Egress& egress = egress_[out];
  PriorityMask ready = without(egress.waiting, egress.stopped);
  if (egress.shaper != nullptr) [[unlikely]] {
    ready = egress.shaper->eligible(ready, now);
  }
  if (egress.to_announce != 0) [[unlikely]] {
    send(port_at(out), make_pause_frame(out, now), now, outbox);
  } else if (ready != 0) [[likely]] {
    dequeue(out, ready, now, outbox);
  }
  schedule_departure(out, now);
}

[[gnu::always_inline]] inline void Switch::dequeue(PortId out, PriorityMask ready, Time now,
                                                   Outbox& outbox) {
  Egress& egress = egress_[out];
  const uint32_t chosen = egress.scheduler.pick(
      ready, [&](uint32_t index) { return egress.queues[index]->frames.front().packet.size(); });
  Queue& queue = *egress.queues[chosen];
  auto [packet, charge] = queue.frames.front();
  queue.frames.pop();
  queue.frames.rewind_if_empty();
  queue.history.record(queue.bytes, now);
  queue.bytes -= packet.size();
  egress.queued -= packet.size();
  egress.waiting = without(egress.waiting, queue.frames.empty() ? bit(chosen) : 0);
  if (QueueObserver* observer = around().observers.queues) [[unlikely]] {
    observer->on_queue_change({id(), out}, now, egress.queued);
  }
  if (egress.shaper != nullptr) [[unlikely]] {
    egress.shaper->on_sent(chosen, packet.size() + port_at(out).clock.gap(), now);
  }

  if (buffer_.release(charge, queue.account)) [[unlikely]] {
    announce(charge.ingress, charge.group, false, now);
  }
  if (queue.account.held > queue.may_mark_above) consider_marking(out, packet, charge, now);
  forward(out, packet, chosen, now, outbox);
}

[[gnu::always_inline]] inline void Switch::forward(PortId out, Packet packet,
                                                   uint32_t traffic_class, Time now,
                                                   Outbox& outbox) {
  if (packet.has(Packet::kCollectsHops))
    packet.set_size(packet.size() + add_telemetry(out, packet, now));
  if (traffic_class != usual_class_) [[unlikely]] {
    detail(out).classes[traffic_class].sent.add(packet);
  }
  send(port_at(out), packet, now, outbox);
}

void Switch::schedule_departure(PortId out, Time now) {
  Egress& egress = egress_[out];
  const PriorityMask ready = without(egress.waiting, egress.stopped);
  egress.on_agenda = (ready | egress.to_announce) != 0;
  Time free_at = std::max(now, port_at(out).busy_until);
  if (egress.shaper != nullptr && egress.to_announce == 0) [[unlikely]] {
    free_at = std::max(free_at, egress.shaper->next_turn(ready));
  }
  agenda().set(departure_slot(out), egress.on_agenda ? free_at : Time::never());
}

}  // namespace rocelab
