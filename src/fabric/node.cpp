#include "fabric/node.h"

namespace rocelab {
namespace {

uint32_t ports_of(NodeId id, const Surroundings& around) {
  return static_cast<uint32_t>(around.scenario.topology.node(id).links.size());
}

}  // namespace

static_assert(3 * kMostNodes + 1 <= Agenda::kMostSlots);

Node::Node(NodeId id, const Surroundings& around)
    : Actor(3 * ports_of(id, around) + 1),
      id_(id),
      port_count_(ports_of(id, around)),
      around_(around) {
  const Scenario& scenario = around.scenario;
  ports_.reserve(port_count_);
  for (PortId port = 0; port < port_count_; ++port) {
    ports_.emplace_back(scenario.topology.cable_at({id, port}).speed,
                        scenario.framing_at({id, port}), scenario.flight_time({id, port}),
                        Random(scenario.seed, Stream::kFaults, uint64_t{id} << 32U | port));
  }
}

void Node::connect(PortId port, Node& peer, PortId peer_port) {
  ports_[port].peer = {peer.id_, peer_port};
  ports_[port].peer_arrivals = &peer.ports_[peer_port].arrivals;
}

void Node::impair(PortId port, const Impairment& impairment, Time now) {
  Port& changed = ports_[port];
  const bool was_down = changed.impairment.down;
  changed.impairment = impairment;
  changed.inspected = changed.tapped || impairment != Impairment();
  if (impairment.down) {
    changed.pause.clear(now);
    on_pause_change(port, now);
  } else if (was_down) {
    on_link_restored(port, now);
  }
}

void Node::receive_pause(PortId id, const Packet& frame, Time now) {
  Port& port = ports_[id];
  port.events.pfc_received.add(frame);
  if (port.impairment.down) return;
  const bool stops = frame.pause_stopped() != 0;
  port.events.pauses_received += stops ? 1 : 0;
  around_.signals.pauses.add(now, stops ? 1 : 0);
  if (around_.observers.pauses != nullptr) {
    around_.observers.pauses->on_pause_frame({id_, id}, now, stops);
  }
  const PriorityMask obeyed =
      around_.scenario.pauses_obeyed({id_, id}, frame.has(Packet::kWholeLink));
  port.pause.on_frame(frame, obeyed, port.rate, now);
  on_pause_change(id, now);
}

bool Node::passes_inspection(Port& port, Packet& packet, Time now) const {
  const Packet sent = packet;
  const bool arrives = survives(port, packet, now);
  if (port.tapped) {
    around_.observers.frames->on_frame({id_, static_cast<PortId>(&port - ports_.data())}, now, sent,
                                       arrives ? &packet : nullptr);
  }
  return arrives;
}

bool Node::survives(Port& port, Packet& packet, Time now) const {
  if (packet.kind == PacketKind::kPause) return true;
  const Impairment& fault = port.impairment;
  const bool too_long = packet.size() > fault.longest_frame;
  if (fault.down || too_long || port.random.chance(fault.drop)) {
    port.events.too_long += too_long ? 1 : 0;
    port.events.longest_lost = std::max(port.events.longest_lost, packet.size());
    port.events.lost_on_link.add(packet);
    around_.signals.drops.add(now, 1);
    around_.telemetry.release(packet);
    return false;
  }
  if (packet.can_be_marked() && port.random.chance(fault.mark)) {
    packet.mark_ce();
    ++port.events.ecn_marks;
    around_.signals.marks.add(now, 1);
  }
  return true;
}

}  // namespace rocelab
