// What a switch does to a frame when there is too much: marks it, or drops it.
#include "switch/ecn.h"
#include "switch/switch.h"

namespace rocelab {

bool Switch::draws_mark(PortId out, const Charge& charge) {
  const Queue& queue = *find_queue(out, charge.traffic_class);
  const Marking& marking = queue.marking;
  const Bytes allowance = marking.relative ? buffer_.allowance(charge, out) : Bytes();
  return should_mark(curve_at(marking, allowance), queue.account.held, random_);
}

void Switch::mark(PortId out, Packet& packet, uint32_t traffic_class, Time now) {
  if (!packet.can_be_marked()) return;
  packet.mark_ce();
  ++port_at(out).events.ecn_marks;
  shard().signals.marks.add(now, 1);
  ++detail(out).classes[traffic_class].ecn_marks;
}

// Returns whether the watchdog, RED or the switch's death has dropped the frame.
bool Switch::polices(PortId out, const Packet& packet, const Charge& charge, Time now) {
  if (is_dead_) {
    lose_while_dead(packet, charge, now);
    return true;
  }
  const PortQos& qos = qos_of(out);
  const Queue& queue = *find_queue(out, charge.traffic_class);
  const Marking& marking = queue.marking;
  Detail& counters = detail(out);
  if (qos.watchdog.drops &&
      PortQos::members(qos.class_of_priority, charge.traffic_class, counters.ignored) != 0) {
    ++counters.classes[charge.traffic_class].watchdog_discards;
    report({DroppedFrame::Cause::kWatchdog, id(), charge.ingress, out}, packet, now);
  } else if (marking.red && !(marking.ecn && is_ect(packet.tos)) &&
             should_mark(curve_at(marking, buffer_.allowance(charge, out)), queue.account.held,
                         random_)) {
    ++counters.classes[charge.traffic_class].red_discards;
    report({DroppedFrame::Cause::kRed, id(), charge.ingress, out}, packet, now);
    monitor_.watch_on(out, charge.traffic_class, now).on_drop();
  } else {
    return false;
  }
  drop(port_at(charge.ingress).events.buffer_drops, packet, now);
  return true;
}

void Switch::refuse(PortId out, const Packet& packet, const Charge& charge,
                    SharedBuffer::Verdict verdict, Time now) {
  Detail& ingress = detail(charge.ingress);
  if (verdict == SharedBuffer::Verdict::kHeadroomFull) {
    ++ingress.groups[charge.group].headroom_discards;
    HeadroomOverflow& overflow = ingress.overflow;
    ++overflow.frames;
    overflow.in_this_pause += charge.size();
    overflow.in_worst_pause = std::max(overflow.in_worst_pause, overflow.in_this_pause);
  } else if (verdict == SharedBuffer::Verdict::kRefusedAtIngress) {
    ++ingress.groups[charge.group].shared_buffer_discards;
  } else {
    ++detail(out).classes[charge.traffic_class].buffer_discards;
  }
  report({DroppedFrame::Cause::kBufferFull, id(), charge.ingress, out}, packet, now);
  if (verdict == SharedBuffer::Verdict::kRefusedAtEgress || fills_group(out, charge))
    monitor_.watch_on(out, charge.traffic_class, now).on_drop();
  drop(port_at(charge.ingress).events.buffer_drops, packet, now);
}

bool Switch::fills_group(PortId out, const Charge& charge) const {
  return find_queue(out, charge.traffic_class)->account.held * 4 >=
         buffer_.group_usage(charge.ingress, charge.group).now;
}

Switch::Detail& Switch::detail(PortId port) {
  if (details_[port] == nullptr) details_[port] = std::make_unique<Detail>();
  return *details_[port];
}

FrameCount Switch::sent_by_class(PortId port, uint32_t traffic_class) const {
  const Detail* const counted = details_[port].get();
  if (traffic_class != usual_class_)
    return counted ? counted->classes[traffic_class].sent : FrameCount();
  FrameCount sent = wire(port).sent - ports()[port].events.pfc_sent;
  for (uint32_t other = 0; counted != nullptr && other < kPriorities; ++other)
    sent = other == usual_class_ ? sent : sent - counted->classes[other].sent;
  return sent;
}

}  // namespace rocelab
