// A NIC's hardware counters. Only a live fabric pays for them.
#include "fabric/nic/host.h"

namespace rocelab {

void Host::count_sent(PortId port, const Packet& packet) {
  NicCounters& counters = live_->counters[port];
  counters.sent[transport_.priority_of(packet.tos)].add(packet);
  if (packet.kind == PacketKind::kData) {
    ++counters.data_sent;
    return;
  }
  counters.probes_sent += packet.kind == PacketKind::kProbe ? 1 : 0;
  counters.probe_answers_sent += packet.kind == PacketKind::kProbeReply ? 1 : 0;
  if (!packet.is_rdma()) counters.other_sent.add(packet);
  counters.np_cnp_sent += packet.kind == PacketKind::kCnp ? 1 : 0;
}

void Host::count_received(PortId port, const Packet& packet) {
  NicCounters& counters = live_->counters[port];
  counters.received[transport_.priority_of(packet.tos)].add(packet);
  if (!packet.is_rdma()) counters.other_received.add(packet);
  const Connection& connection = connections_[packet.flow];
  const bool is_read = connection.live != nullptr && connection.live->verb() == Verb::kRead;
  switch (packet.kind) {
    case PacketKind::kCnp:
      ++(connection.requester != nullptr || relay(packet.flow) != nullptr
             ? counters.rp_cnp_handled
             : counters.rp_cnp_ignored);
      break;
    case PacketKind::kNak:
      ++(is_read ? counters.duplicate_request : counters.packet_seq_err);
      break;
    case PacketKind::kProbe:
      ++counters.probes_received;
      break;
    case PacketKind::kProbeReply:
      ++counters.probe_answers_received;
      break;
    case PacketKind::kReadRequest:
      ++counters.rx_read_requests;
      break;
    case PacketKind::kData:
      counters.np_ecn_marked_roce_packets += packet.is_ce() ? 1 : 0;
      if (!is_read) count_request(counters, packet);
      break;
    case PacketKind::kCarried:
      counters.np_ecn_marked_roce_packets +=
          packet.is_ce() && packet.has(Packet::kRoceData) ? 1 : 0;
      break;
    default:
      break;
  }
}

void Host::count_request(NicCounters& counters, const Packet& data) const {
  const Connection& connection = connections_[data.flow];
  const Psn expected = connection.responder.expected();
  const Psn psn = widen(data.sequence, expected);
  counters.duplicate_request += psn < expected ? 1 : 0;
  if (psn > expected && !data.has(Packet::kUnordered)) ++counters.out_of_sequence;
}

// Called with each ACK or NAK that is due. A message's last packet always brings one.
void Host::count_writes(FlowId flow) {
  Connection& connection = connections_[flow];
  if (connection.live != nullptr && connection.live->verb() != Verb::kWrite) return;
  const int64_t complete = messages_of(flow).complete_before(connection.responder.expected());
  if (complete <= connection.writes_counted) return;
  live_->counters[port_of(flow, true)].rx_write_requests +=
      complete - std::exchange(connection.writes_counted, complete);
}

void Host::count_timeout(const Requester& sender, int64_t timeouts_before) {
  NicCounters& counters = live_->counters[port_of(sender.flow(), false)];
  ++(sender.timeouts() > timeouts_before ? counters.local_ack_timeout_err
                                         : counters.roce_adp_retrans);
  counters.req_transport_retries_exceeded += sender.is_over() ? 1 : 0;
}

}  // namespace rocelab
