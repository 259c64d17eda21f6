#include "switch/switch.h"

#include <bit>

#include "switch/batch.h"

namespace rocelab {

void Switch::run(Span span, std::span<const Letter> letters) {
  if (monitor_.is_due_in(span)) [[unlikely]]
    return monitor_.run_with_looks(span, letters);
  const Arrivals arrivals = prepare(letters);
  if (run_as_batch(span, arrivals)) return;
  prefetch_for(arrivals);
  const ForwardingDecision* decision = arrivals.decisions;
  run_slots(
      *this, span, letters, [&](const Letter& letter, Time now) __attribute__((always_inline)) {
        on_arrival(letter, *decision++, now);
      });
}

// A batch looks at every port, and repays only where it is hard to predict which frames must wait.
inline bool Switch::run_as_batch(Span span, const Arrivals& arrivals) {
  const size_t count = arrivals.letters.size();
  recent_waits_ /= 2;
  holds_strangers_ &= !buffer_.holds_nothing();
  if (count < port_count() + 16 || recent_waits_ < count / 16 || holds_strangers_ ||
      port_count() > kMostBatchedPorts || !buffer_.is_calm() || shard().observers.queues != nullptr)
    return false;
  std::shared_ptr<Batch>& batch = shard().batch;
  if (batch == nullptr) batch = std::make_shared<Batch>();
  return batch->run(*this, span, arrivals);
}

void Switch::take_alone(const Letter& letter, const ForwardingDecision& decision, Time now) {
  on_arrival(letter, decision, now);
}

[[gnu::always_inline]] inline void Switch::on_arrival(const Letter& letter,
                                                      const ForwardingDecision& decision,
                                                      Time now) {
  if (decision.kind == ForwardingDecision::Kind::kPlain) [[likely]] {
    accept(letter.inlet(), letter.as<Packet>(), decision, now);
  } else if (decision.kind == ForwardingDecision::Kind::kAdaptive && !rewrites_dscp_) {
    take_adaptively(letter, decision, now);
  } else {
    on_special_arrival(letter, decision, now);
  }
}

inline void Switch::adapt(ForwardingDecision& decision, Time now) {
  decision.out = least_loaded(choice_sets_[decision.out], decision.priority, now);
  decision.traffic_class = egress_[decision.out].class_of_priority[decision.priority];
}

// Keeping these from the special frames gains 2% to 4%.
[[gnu::noinline]] void Switch::take_adaptively(const Letter& letter, ForwardingDecision decision,
                                               Time now) {
  adapt(decision, now);
  accept(letter.inlet(), letter.as<Packet>(), decision, now);
}

void Switch::on_special_arrival(const Letter& letter, ForwardingDecision decision, Time now) {
  const PortId ingress = letter.inlet();
  auto packet = letter.as<Packet>();
  if (packet.kind == PacketKind::kPause) return receive_pause(ingress, packet, now);
  if (packet.kind == PacketKind::kRealLocal) {
    for (const PortId out : shard().outside->on_local_frame({id(), ingress}, packet))
      pass_local_frame(ingress, out, packet, decision, now);
    return;
  }
  if (decision.kind == ForwardingDecision::Kind::kUnrouted)
    return drop_unrouted(ingress, packet, now);
  if (decision.kind == ForwardingDecision::Kind::kAdaptive) adapt(decision, now);
  if (decision.kind == ForwardingDecision::Kind::kRewritten &&
      !rewrite(ingress, packet, decision, now))
    return drop_unrouted(ingress, packet, now);
  if (qos_of(ingress).rewrites_dscp)
    packet.tos = with_dscp(
        packet.tos, qos_of(decision.out).rewritten_dscp(decision.priority, dscp_of(packet.tos)));
  if (packet.kind == PacketKind::kProbe)
    note_probe(packet, {id(), ingress, decision.out, decision.traffic_class, now});
  accept(ingress, packet, decision, now);
}

void Switch::send_own(PortId port, const Packet& packet, Time now) {
  pass_local_frame(port, port, packet, decide(port, packet), now);
}

// It always joins a queue, since nothing may be sent between windows.
[[gnu::noinline]] void Switch::pass_local_frame(PortId ingress, PortId out, Packet packet,
                                                ForwardingDecision decision, Time now) {
  packet.destination = shard().scenario.topology.far_end({id(), out}).node;
  const uint8_t traffic_class = egress_[out].class_of_priority[decision.priority];
  enqueue(out, packet, buffer_.charge_for(ingress, decision.group, traffic_class, packet.size()),
          now);
}

[[gnu::always_inline]] inline void Switch::accept(PortId ingress, const Packet& packet,
                                                  const ForwardingDecision& decision, Time now) {
  const Egress& egress = egress_[decision.out];
  // One branch for all the reasons, since which of them holds is unpredictable.
  const bool must_wait =
      (static_cast<uint32_t>(egress.on_agenda) |
       static_cast<uint32_t>(has_bit(egress.stopped | egress.policed, decision.traffic_class)) |
       static_cast<uint32_t>(now < wire(decision.out).busy_until)) != 0;
  if (!must_wait && buffer_.is_calm())
    return forward(decision.out, packet, decision.traffic_class, now);
  enqueue(decision.out, packet,
          buffer_.charge_for(ingress, decision.group, decision.traffic_class, packet.size()), now);
  if (!must_wait) [[unlikely]]
    depart_at_once(decision.out, now);
}

[[gnu::noinline]] void Switch::depart_at_once(PortId out, Time now) { on_departure(out, now); }

[[gnu::always_inline]] inline void Switch::enqueue(PortId out, const Packet& packet,
                                                   const Charge& charge, Time now) {
  Egress& egress = egress_[out];
  if (egress.queues[charge.traffic_class] == Egress::kNoQueue) [[unlikely]]
    make_queue(out, charge.traffic_class);
  Queue& queue = queue_at(out, charge.traffic_class);
  const bool policed = has_bit(egress.policed, charge.traffic_class);
  if (policed && polices(out, packet, charge, now)) [[unlikely]]
    return;

  const SharedBuffer::Verdict verdict = buffer_.admit(charge, out, queue.account, [&] {
    Bytes held;
    for (uint32_t left = egress.waiting; left != 0; left &= left - 1) {
      const QueueAccount& other =
          queue_at(out, static_cast<uint32_t>(std::countr_zero(left))).account;
      if (other.pool == queue.account.pool) held += other.held;
    }
    return held;
  });
  if (verdict != SharedBuffer::Verdict::kAdmitted) [[unlikely]] {
    if (verdict != SharedBuffer::Verdict::kAdmittedAndPause)
      return refuse(out, packet, charge, verdict, now);
    stop_peer(charge, out, now);
  }

  queue.history.record(queue.bytes, now);
  if (notes_feeders_ && !queue.bytes.is_zero()) [[unlikely]]
    queue.feeders.add(charge.ingress, charge.group, charge.size());
  ++recent_waits_;
  if (charge.group != usual_group_) [[unlikely]]
    holds_strangers_ |= charge.traffic_class == usual_class_;
  Queued& queued = queue.frames.add();
  queued.packet = packet;
  queued.charge = charge;
  queue.bytes += packet.size();
  egress.queued += packet.size();
  egress.waiting |= bit(charge.traffic_class);
  if (QueueObserver* observer = shard().observers.queues) [[unlikely]]
    observer->on_queue_change({id(), out}, now, egress.queued);
  if (!egress.on_agenda || policed) plan_departure(out, now);
}

[[gnu::always_inline]] inline void Switch::on_departure(PortId out, Time now) {
  const Egress& egress = egress_[out];
  PriorityMask ready = without(egress.waiting, egress.stopped);
  if (egress.is_shaped) [[unlikely]]
    ready = detail(out).shaper->eligible(ready, now);
  if (egress.to_announce != 0) [[unlikely]] {
    send(out, make_pause_frame(out, now), now);
  } else if (ready != 0) [[likely]] {
    dequeue(out, ready, now);
  }
  plan_departure(out, now);
}

[[gnu::always_inline]] inline void Switch::dequeue(PortId out, PriorityMask ready, Time now) {
  Egress& egress = egress_[out];
  std::optional<uint32_t> only = egress.scheduler.pick_at_once(ready);
  if (!only) [[unlikely]] {
    only = egress.scheduler.pick_by_weight(
        ready, qos_of(out), detail(out).deficits,
        [&](uint32_t index) { return queue_at(out, index).frames.front().packet.size(); });
  }
  const uint32_t chosen = *only;
  Queue& queue = queue_at(out, chosen);
  // It stays where it is until something is added.
  auto& [packet, charge] = queue.frames[0];
  queue.frames.pop();
  queue.frames.rewind_if_empty();
  queue.history.record(queue.bytes, now);
  queue.bytes -= packet.size();
  egress.queued -= packet.size();
  egress.waiting = without(egress.waiting, queue.frames.empty() ? bit(chosen) : 0);
  if (egress.is_shaped) [[unlikely]]
    detail(out).shaper->on_sent(chosen, packet.size() + wire(out).clock.gap(), now);

  if (buffer_.release(charge, queue.account)) [[unlikely]]
    announce(charge.ingress, charge.group, false, now);
  if (QueueObserver* observer = shard().observers.queues) [[unlikely]]
    observer->on_queue_change({id(), out}, now, egress.queued);
  if (queue.account.held > queue.may_mark_above && draws_mark(out, charge))
    mark(out, packet, chosen, now);
  forward(out, packet, chosen, now);
}

[[gnu::always_inline]] inline void Switch::forward(PortId out, const Packet& packet,
                                                   uint32_t traffic_class, Time now) {
  if (packet.has(Packet::kCollectsHops) && add_telemetry(out, packet, now) &&
      packet.kind == PacketKind::kProbe) {
    forward_grown_probe(out, packet, traffic_class, now);
  } else {
    count_and_send(out, packet, traffic_class, now);
  }
}

// HPCC's packets have room for their records from the start; an IFA probe grows.
void Switch::forward_grown_probe(PortId out, const Packet& probe, uint32_t traffic_class,
                                 Time now) {
  Packet grown = probe;
  grown.set_size(probe.size() + Telemetry::kIfaRecord);
  port_at(out).events.appended += Telemetry::kIfaRecord;
  count_and_send(out, grown, traffic_class, now);
}

[[gnu::always_inline]] inline void Switch::count_and_send(PortId out, const Packet& packet,
                                                          uint32_t traffic_class, Time now) {
  if (traffic_class != usual_class_) [[unlikely]]
    detail(out).classes[traffic_class].sent.add(packet);
  send(out, packet, now);
}

[[gnu::always_inline]] inline void Switch::plan_departure(PortId out, Time now) {
  Egress& egress = egress_[out];
  const PriorityMask ready = without(egress.waiting, egress.stopped);
  egress.on_agenda = (ready | egress.to_announce) != 0;
  Time free_at = std::max(now, wire(out).busy_until);
  if (egress.is_shaped && egress.to_announce == 0) [[unlikely]]
    free_at = std::max(free_at, detail(out).shaper->next_turn(ready));
  agenda().set(departure_slot(out), egress.on_agenda ? free_at : Time::never());
}

void Switch::schedule_departure(PortId out, Time now) { plan_departure(out, now); }

}  // namespace rocelab
