// The records that a switch adds to HPCC's packets and to IFA probes.
#include "switch/switch.h"

namespace rocelab {

void Switch::note_probe(const Packet& probe, const HopDetail& detail) {
  holds_strangers_ |= probe.has(Packet::kCollectsHops);
  Telemetry& telemetry = shard().records.of(probe).telemetry;
  if (telemetry.hop_count < Telemetry::kMostHops) telemetry.details[telemetry.hop_count] = detail;
}

bool Switch::add_telemetry(PortId out, const Packet& packet, Time now) {
  Telemetry& telemetry = shard().records.of(packet).telemetry;
  if (packet.kind == PacketKind::kProbe && telemetry.hop_count == telemetry.hop_limit) return false;
  return add_hop(telemetry, out, wire(out).bytes_on_wire(), egress_[out].queued, now);
}

bool Switch::add_hop(Telemetry& telemetry, PortId out, Bytes sent, Bytes queued, Time now) const {
  if (telemetry.hop_count == Telemetry::kMostHops) return false;
  const auto in_units = [&](Bytes amount, Bytes unit) {
    return amount - amount % (unit * asic_.telemetry_scale);
  };
  telemetry.hops[telemetry.hop_count++] = {.time = now,
                                           .sent = in_units(sent, asic_.telemetry_sent_unit),
                                           .queued = in_units(queued, asic_.telemetry_queue_unit),
                                           .link_rate = rates_[out]};
  return true;
}

}  // namespace rocelab
