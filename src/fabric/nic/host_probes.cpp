// RTT probes: what a sender puts in one, and who on the receiver answers it.
#include <endian.h>

#include "fabric/nic/host.h"

namespace rocelab {

void Host::prepare_probe(FlowController& controller, Packet& probe) {
  around().telemetry.attach_to(probe);
  Telemetry& record = around().telemetry.of(probe);
  controller.on_probe_sent(record);
  if (record.format != ProbeFormat::kCcmad) probe.flags |= Packet::kCollectsHops;
  probe.set_size(probe.size() + 4_B * record.custom.count);
}

bool Host::answer_probe(const Packet& probe, Packet& reply, Time now) {
  const NicProfile& nic = transport_.nic;
  if (nic.answers_probes == ProbeAnswering::kNever || random_.chance(nic.probe_loss)) return false;
  Telemetry& record = around().telemetry.of(probe);
  record.responder_rate = view_.line_rate;
  reply.kind = PacketKind::kProbeReply;
  reply.set_size(nic.probe_frame);
  if (!record.for_program) {
    const uint32_t clock = nic.answers_probes == ProbeAnswering::kWithTimes ? view_.clock(now) : 0;
    record.answer = {htobe32(probe.sequence), htobe32(clock), htobe32(clock)};
    return true;
  }

  if (sending_transport_->programs.responder == nullptr) return false;
  const FlowSpec& flow = around().flows[probe.flow];
  ProbeRequest request{.now = now,
                       .nic = &view_,
                       .flow = probe.flow,
                       .source_address = address_of(flow.source),
                       .destination_address = address_of(id()),
                       .source_port = static_cast<uint16_t>(flow.source_port ^ probe.entropy),
                       .tos = probe.tos,
                       .switches = connections_[probe.flow].baseline.switches,
                       .sent_ns = probe.sequence};
  if (!sending_transport_->programs.responder->answer(request, record)) return false;
  reply.tos = request.tos;
  reply.clear_ce();
  return true;
}

}  // namespace rocelab
