// Forwarding by the configurations: VLANs, VRFs, ACLs and tunnels.
#include "routing/configured/network.h"
#include "switch/switch.h"

namespace rocelab {

void Switch::on_routes_changed() {
  network_ = shard().fib->network();
  forwarding_cache_ = ForwardingCache<ForwardingDecision>(port_count(), network_ != nullptr);
  sprayed_cache_.reset();
  choice_sets_ = {};
  rewrites_ = {};
  ingress_kinds_.clear();
  for (PortId port = 0; network_ != nullptr && port < port_count(); ++port)
    ingress_kinds_.push_back(network_->ingress_kind({id(), port}));
}

void Switch::decide_by_configs(PortId ingress, const Packet& packet, FrameHeaders frame,
                               ForwardingDecision& decision) const {
  const LinkEnd in{id(), ingress};
  frame.dscp = static_cast<uint8_t>(dscp_of(packet.tos));
  frame.envelope = Envelope::in(packet.destination);
  const FlowKey key = FlowKey::of(shard().flows[packet.flow], packet.is_reply(), packet.entropy);
  const FlowKey fields = network_->hashed_fields(in, frame, key);
  Step step = network_->step(in, frame, pick_for(fields, id()));
  const bool is_answered = step.is_for_switch && packet.kind == PacketKind::kEchoRequest;
  if (is_answered) {
    frame.source = {std::exchange(frame.destination, frame.source.host)};
    const bool decapsulates = step.decapsulates;
    step = network_->originate(id(), step.vrf, frame, pick_for(fields, id()));
    step.decapsulates = decapsulates;
  }
  const auto is_denied = [&](PortId out) {
    return static_cast<bool>(network_->check_outbound({id(), out}, frame, step));
  };

  std::span<const PortId> ports = shard().fib->usable(id(), step.ports);
  const bool adapts = is_adaptive_ && step.may_adapt && packet.kind == PacketKind::kData &&
                      adapts_among(ports) && std::ranges::none_of(ports, is_denied);
  if (!adapts && !ports.empty())
    ports = {std::ranges::find(ports, choose_port(ports, fields, id())), 1};
  // Frames have no time to live here, so one that is bound for a loop ends at once.
  if ((ports.size() == 1 && is_denied(ports[0])) ||
      (!is_answered && network_->loops(in, frame, key)))
    ports = {};

  const FrameHeaders next = network_->after(id(), frame, step, decision.priority);
  const Bytes growth = kVxlanHeaders * (int{step.encapsulates} - int{step.decapsulates});
  const bool is_unchanged = next.envelope == frame.envelope && next.dscp == frame.dscp &&
                            growth.is_zero() && packet.kind != PacketKind::kProbe &&
                            !qos_of(ingress).rewrites_dscp && !is_answered;
  if (is_unchanged && ports.size() == 1) {
    decision.kind = ForwardingDecision::Kind::kPlain;
    decision.out = ports[0];
    decision.traffic_class = egress_[decision.out].class_of_priority[decision.priority];
  } else {
    decision.kind = ForwardingDecision::Kind::kRewritten;
    decision.out = rewrites_.index_of(
        {ports.data(), ports.size(), next.envelope, next.dscp, growth, is_answered});
  }
}

// The ECN field is left alone: a tunnel copies it outwards, and takes a mark back in (RFC 6040).
bool Switch::rewrite(PortId ingress, Packet& packet, ForwardingDecision& decision, Time now) {
  const FrameRewrite& change = rewrites_[decision.out];
  if (change.count == 0) return false;
  decision.out =
      change.count == 1 ? change.ports()[0] : least_loaded(change.ports(), decision.priority, now);
  decision.traffic_class = egress_[decision.out].class_of_priority[decision.priority];
  if (change.is_answered) packet.kind = PacketKind::kEchoReply;
  if (change.is_answered || !change.envelope.is_plain() ||
      !Envelope::in(packet.destination).is_plain()) {
    const FlowSpec& flow = shard().flows[packet.flow];
    packet.destination =
        change.envelope.or_else(packet.is_reply() ? flow.source : flow.destination);
  }
  packet.tos = with_dscp(packet.tos, change.dscp);
  packet.set_size(packet.size() + change.growth);
  port_at(ingress).events.appended += change.growth;
  return true;
}

}  // namespace rocelab
