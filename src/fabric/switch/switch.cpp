#include "fabric/switch/switch.h"

#include "fabric/switch/ecn.h"

namespace rocelab {

Switch::Switch(NodeId id, const Surroundings& around)
    : Node(id, around),
      egress_(port_count()),
      buffer_(around.scenario.switch_at(id), plan_buffer(around.scenario, id)),
      schedule_rules_(around.scenario.switch_at(id).qos,
                      around.scenario.switch_at(id).asic.round_robin_by_packet),
      random_(around.scenario.seed, Stream::kMarking, id),
      asic_(around.scenario.switch_at(id).asic),
      qos_(around.scenario.switch_at(id).qos),
      pfc_(port_count()) {
  for (uint32_t dscp = 0; dscp < kDscpValues; ++dscp) {
    classes_by_dscp_[dscp] = qos_.priorities[qos_.priority_of_dscp[dscp]];
  }
  for (PortId port = 0; port < port_count(); ++port) {
    egress_[port].ecn = as_programmed(qos_.ecn_at(port_at(port).rate), asic_);
  }
}

void Switch::run_until(Time end, Outbox& outbox) {
  const uint32_t count = port_count();
  for (auto event = agenda().first(); event.time < end; event = agenda().first()) {
    if (event.slot < count) {
      on_arrival(event.slot, event.time, outbox);
    } else if (event.slot < 2 * count) [[likely]] {
      on_departure(event.slot - count, event.time, outbox);
    } else {
      on_pause_timer(event.slot - 2 * count, event.time);
    }
  }
}

[[gnu::always_inline]] inline void Switch::on_arrival(PortId ingress, Time now, Outbox& outbox) {
  const Packet packet = receive(ingress);
  if (packet.kind == PacketKind::kPause) [[unlikely]] {
    receive_pause(ingress, packet, qos_.lossless_priorities, now);
    return;
  }

  const auto choices = around().routes.next_hops(id(), packet.destination);
  if (choices.empty()) [[unlikely]] {
    drop(port_at(ingress).events.no_route_drops, packet);
    return;
  }
  PortId out = choices[0];
  if (choices.size() > 1) {
    const FlowKey key = FlowKey::of(around().flows[packet.flow], packet.is_reply(), packet.entropy);
    out = choices[ecmp_hash(key, id()) % static_cast<uint32_t>(choices.size())];
  }

  const PrioritySettings priority = classes_by_dscp_[packet.dscp()];
  if (packet.kind == PacketKind::kProbe) [[unlikely]] {
    note_probe(packet, {id(), ingress, out, priority.traffic_class, now});
  }
  const Egress& egress = egress_[out];
  const bool must_wait = egress.on_agenda || (egress.stopped & bit(priority.traffic_class)) != 0 ||
                         now < port_at(out).busy_until;
  if (!must_wait && buffer_.is_calm()) {
    forward(out, packet, now, outbox);
    return;
  }
  enqueue(out, packet, buffer_.charge_for(ingress, priority, packet.size()), now);
  if (!must_wait) on_departure(out, now, outbox);
}

[[gnu::always_inline]] inline void Switch::enqueue(PortId out, const Packet& packet,
                                                   const Charge& charge, Time now) {
  Egress& egress = egress_[out];
  std::unique_ptr<Queue>& queue = egress.queues[charge.traffic_class];
  if (queue == nullptr) [[unlikely]] {
    queue = std::make_unique<Queue>();
  }

  const SharedBuffer::Verdict verdict = buffer_.admit(charge, queue->charged);
  if (verdict != SharedBuffer::Verdict::kAdmitted) [[unlikely]] {
    if (verdict == SharedBuffer::Verdict::kDropped) {
      if (buffer_.is_lossless(charge.group)) note_overflow(charge);
      drop(port_at(charge.ingress).events.buffer_drops, packet);
      return;
    }
    announce(charge.ingress, charge.group, true, now);
  }

  queue->history.record(queue->bytes, now);
  queue->frames.push({packet, charge});
  queue->bytes += packet.size();
  queue->charged += charge.size();
  egress.queued += packet.size();
  egress.waiting |= bit(charge.traffic_class);
  if (QueueObserver* observer = around().observers.queues) [[unlikely]] {
    observer->on_queue_change({id(), out}, now, egress.queued);
  }
  if (!egress.on_agenda) schedule_departure(out, now);
}

[[gnu::always_inline]] inline void Switch::on_departure(PortId out, Time now, Outbox& outbox) {
  const Egress& egress = egress_[out];
  if (egress.to_announce != 0) [[unlikely]] {
    send(port_at(out), make_pause_frame(out, now), now, outbox);
  } else if (without(egress.waiting, egress.stopped) != 0) [[likely]] {
    forward(out, dequeue(out, now), now, outbox);
  }
  schedule_departure(out, now);
}

[[gnu::always_inline]] inline Packet Switch::dequeue(PortId out, Time now) {
  Egress& egress = egress_[out];
  const uint32_t chosen = egress.scheduler.pick(
      without(egress.waiting, egress.stopped), schedule_rules_,
      [&](uint32_t index) { return egress.queues[index]->frames.front().packet.size(); });
  Queue& queue = *egress.queues[chosen];
  auto [packet, charge] = queue.frames.front();
  queue.frames.pop();
  queue.frames.rewind_if_empty();
  queue.history.record(queue.bytes, now);
  queue.bytes -= packet.size();
  queue.charged -= charge.size();
  egress.queued -= packet.size();
  egress.waiting = without(egress.waiting, queue.frames.empty() ? bit(chosen) : 0);
  if (QueueObserver* observer = around().observers.queues) [[unlikely]] {
    observer->on_queue_change({id(), out}, now, egress.queued);
  }

  if (should_mark(egress.ecn, queue.charged, random_) && packet.can_be_marked() &&
      (qos_.ecn_classes & bit(chosen)) != 0) {
    packet.mark_ce();
    ++port_at(out).events.ecn_marks;
  }
  if (buffer_.release(charge)) [[unlikely]] {
    announce(charge.ingress, charge.group, false, now);
  }
  return packet;
}

[[gnu::always_inline]] inline void Switch::forward(PortId out, Packet packet, Time now,
                                                   Outbox& outbox) {
  if (packet.has(Packet::kCollectsHops))
    packet.set_size(packet.size() + add_telemetry(out, packet, now));
  send(port_at(out), packet, now, outbox);
}

void Switch::drop(FrameCount& counter, const Packet& packet) {
  counter.add(packet);
  around().telemetry.release(packet);
}

void Switch::schedule_departure(PortId out, Time now) {
  Egress& egress = egress_[out];
  egress.on_agenda = (without(egress.waiting, egress.stopped) | egress.to_announce) != 0;
  const Time free_at = std::max(now, port_at(out).busy_until);
  agenda().set(departure_slot(out), egress.on_agenda ? free_at : Time::never());
}

DepthSummary Switch::busiest_queue(PortId port, Time start, Time end) const {
  DepthSummary busiest;
  for (const auto& queue : egress_[port].queues) {
    if (queue == nullptr) continue;
    const DepthSummary summary = queue->history.summarize(queue->bytes, start, end);
    if (summary.is_busier_than(busiest)) busiest = summary;
  }
  return busiest;
}

}  // namespace rocelab
