// A switch's PFC (IEEE 802.1Qbb). A pause is a real frame: it waits for the one on the wire, takes
// its own time there, runs out unless it is refreshed, and is ended early by a resume.
#include "fabric/switch/switch.h"

namespace rocelab {

void Switch::announce(PortId ingress, uint32_t group, bool stop, Time now) {
  PriorityMask members = 0;
  for (uint32_t priority = 0; priority < kPriorities; ++priority) {
    if (qos_.priorities[priority].group == group) members |= bit(priority);
  }
  members &= qos_.lossless_priorities;
  PriorityMask& stopping = pfc_[ingress].stopping;
  stopping = stop ? stopping | members : without(stopping, members);
  egress_[ingress].to_announce |= members;
  schedule_departure(ingress, now);
  if (!stop) pfc_[ingress].overflow.in_this_pause = {};
}

void Switch::note_overflow(const Charge& charge) {
  HeadroomOverflow& overflow = pfc_[charge.ingress].overflow;
  ++overflow.frames;
  overflow.in_this_pause += charge.size();
  overflow.in_worst_pause = std::max(overflow.in_worst_pause, overflow.in_this_pause);
}

Packet Switch::make_pause_frame(PortId port, Time now) {
  Pfc& pfc = pfc_[port];
  Packet frame{};
  frame.kind = PacketKind::kPause;
  frame.set_size(asic_.pause_frame);
  frame.echo = asic_.pause_quanta;
  PriorityMask subjects = std::exchange(egress_[port].to_announce, 0);

  // One refresh timer serves the port, so a timed frame renews every pause that stands.
  const bool timed = asic_.pause_quanta != 0 && pfc.stopping != 0;
  if (timed) subjects |= pfc.stopping;
  frame.set_pause(subjects, subjects & pfc.stopping);
  pfc.refresh_at =
      timed ? now + pause_time(asic_.pause_quanta / 2U, port_at(port).rate) : Time::never();
  set_pause_timer(port);

  PortEvents& events = port_at(port).events;
  events.pfc_sent.add(frame);
  events.pauses_sent += frame.pause_stopped() != 0 ? 1 : 0;
  return frame;
}

void Switch::on_pause_timer(PortId port, Time now) {
  Pfc& pfc = pfc_[port];
  if (pfc.refresh_at <= now) {
    pfc.refresh_at = Time::never();
    egress_[port].to_announce |= pfc.stopping;
  }
  port_at(port).pause.expire(now);
  on_pause_change(port, now);
}

void Switch::on_pause_change(PortId port, Time now) {
  PriorityMask classes = 0;
  for (uint32_t priority = 0; priority < kPriorities; ++priority) {
    if ((port_at(port).pause.stopped() & bit(priority)) == 0) continue;
    classes |= bit(qos_.priorities[priority].traffic_class);
  }
  egress_[port].stopped = classes;
  schedule_departure(port, now);
  set_pause_timer(port);
}

// The peer forgot its pauses when the link went down.
void Switch::on_link_restored(PortId port, Time now) {
  egress_[port].to_announce |= pfc_[port].stopping;
  schedule_departure(port, now);
}

void Switch::set_pause_timer(PortId port) {
  agenda().set(pause_slot(port),
               std::min(pfc_[port].refresh_at, port_at(port).pause.next_expiry()));
}

}  // namespace rocelab
