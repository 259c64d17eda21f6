#include "run/wire_view.h"

#include <algorithm>

namespace rocelab {
namespace {

uint64_t mac_of(LinkEnd port) {
  constexpr uint64_t kLocallyAssigned = 0x020000000000;
  return kLocallyAssigned | uint64_t{port.node} << 16U | (port.port & 0xffffU);
}

// The low numbers are for management.
uint32_t requester_number(FlowId flow) { return 0x100 + 2 * flow; }
uint32_t responder_number(FlowId flow) { return requester_number(flow) + 1; }

uint32_t scrambled(uint32_t a, uint32_t b = 0) { return ecmp_hash({a, b, 0}, 0); }

// Each connection starts from a number of its own, which tells its ACKs from another's.
uint32_t wire_psn(const Packet& packet) { return scrambled(packet.flow) + packet.sequence; }

}  // namespace

roce::ByteSpan WireView::bytes_of(const Packet& packet) {
  if (packet.kind == PacketKind::kPause) {
    // A pause with no time of its own becomes the longest that a frame can ask for.
    const auto quanta = static_cast<uint16_t>(packet.echo == 0 ? 0xffff : packet.echo);
    return encoder_.pause_frame(mac_of(sender_), packet.has(Packet::kWholeLink),
                                packet.pause_subjects(), packet.pause_stopped(), quanta);
  }
  const FlowSpec& flow = model_.flows[packet.flow];
  const MessageRun messages = model_.fabric.transport_of(flow.source).messages_of(flow);
  const uint32_t requester = requester_number(packet.flow);
  switch (packet.kind) {
    case PacketKind::kData:
      return data_of(packet, messages);
    case PacketKind::kDatagram:
      return encoder_.udp_frame(envelope_of(packet), packet.size() - kUdpFraming);
    case PacketKind::kCnp:
      return encoder_.roce_frame(envelope_of(packet), {roce::kCnp, requester}, {0, 0, 0, 0}, {});
    case PacketKind::kAck:
    case PacketKind::kNak: {
      const bool is_nak = packet.kind == PacketKind::kNak;
      const Bytes delivered = messages.offset_of(packet.sequence);
      const int64_t complete =
          delivered == flow.size ? messages.messages() : delivered / messages.message_size();
      const uint32_t syndrome = is_nak ? roce::kSequenceNak : roce::kAckSyndrome;
      return encoder_.roce_frame(
          envelope_of(packet), {roce::kAcknowledge, requester, wire_psn(packet) - (is_nak ? 0 : 1)},
          {syndrome << 24U | (static_cast<uint32_t>(complete) & roce::kPsnMask)}, {});
    }
    default: {
      // A probe's layout is not public. It shows as a datagram of its size, to a queue pair that no
      // flow has.
      constexpr Bytes kDatagramFraming = 70_B;
      constexpr uint32_t kProbeQueuePair = 2;
      return encoder_.roce_frame(envelope_of(packet), {roce::kDatagramSend, kProbeQueuePair},
                                 {scrambled(0), requester & roce::kPsnMask},
                                 packet.size() - kDatagramFraming);
    }
  }
}

roce::ByteSpan WireView::data_of(const Packet& packet, const MessageRun& messages) {
  const Segment segment = messages.segment(packet.sequence);
  const bool is_first = segment.index == 0;
  const uint8_t first_opcode = segment.ends_message ? roce::kWriteOnly : roce::kWriteFirst;
  const uint8_t later_opcode = segment.ends_message ? roce::kWriteLast : roce::kWriteMiddle;
  const Bth bth{is_first ? first_opcode : later_opcode, responder_number(packet.flow),
                wire_psn(packet), packet.has(Packet::kAckRequest)};
  if (!is_first) return encoder_.roce_frame(envelope_of(packet), bth, {}, segment.payload);

  constexpr uint64_t kBufferAddress = 0x7f0000000000;
  const Bytes offset = messages.offset_of(packet.sequence);
  const uint64_t address = kBufferAddress + static_cast<uint64_t>(offset.count());
  const Bytes length = std::min({messages.message_size(), messages.size() - offset, 2048_MiB});
  return encoder_.roce_frame(
      envelope_of(packet), bth,
      {static_cast<uint32_t>(address >> 32U), static_cast<uint32_t>(address),
       responder_number(packet.flow) << 8U, static_cast<uint32_t>(length.count())},
      segment.payload);
}

Envelope WireView::envelope_of(const Packet& packet) {
  const FlowSpec& flow = model_.flows[packet.flow];
  const FlowKey key = FlowKey::of(flow, packet.is_reply());
  Envelope envelope{
      .source_mac = mac_of(sender_),
      .destination_mac = mac_of(model_.scenario.topology.far_end(sender_)),
      .tos = packet.tos,
      .ttl = ttl_of(packet),
      // The same on every hop, and another when the packet is sent again.
      .ip_id = static_cast<uint16_t>(scrambled(packet.sequence, packet.echo)),
      .source = key.source_address,
      .destination = key.destination_address,
      .source_port = static_cast<uint16_t>(
          packet.kind == PacketKind::kCnp ? 0 : flow.source_port ^ packet.entropy),
      .destination_port = flow.is_background() ? flow.destination_port : kRoceUdpPort};
  if (const HostSettings* const host = model_.scenario.tagging_host(sender_)) {
    envelope.vlan_tag =
        static_cast<uint16_t>(host->priority_of_dscp[dscp_of(packet.tos)] << 13U | *host->vlan);
  }
  return envelope;
}

// By the flow's usual path. Off it, as when spraying, the frame has passed at least this switch.
uint8_t WireView::ttl_of(const Packet& packet) {
  if (!model_.scenario.topology.node(sender_.node).is_switch) return kFirstTtl;
  const auto [known, is_new] = ttls_.try_emplace(2 * packet.flow + (packet.is_reply() ? 1 : 0));
  if (is_new) {
    const std::vector<LinkEnd> path =
        model_.routes.path(model_.flows[packet.flow], packet.is_reply());
    const auto here = std::ranges::find(path, sender_.node, &LinkEnd::node);
    known->second = static_cast<uint8_t>(std::max<ptrdiff_t>(
        ptrdiff_t{kFirstTtl} - (here == path.end() ? 1 : here - path.begin()), 1));
  }
  return known->second;
}

}  // namespace rocelab
