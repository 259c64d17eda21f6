#include "audit/trace.h"

#include <algorithm>

#include "routing/configured/network.h"

namespace rocelab {
namespace {

// Farther hops count as one, or a long chain of switches would have a record for each distance.
constexpr uint8_t kFarthestHop = 16;

std::optional<uint8_t> inner_dscp_of(const FrameHeaders& frame) {
  if (!frame.envelope.is_tunnel()) return std::nullopt;
  return frame.envelope.inner_dscp();
}

}  // namespace

PathTrace::PathTrace(const Scenario& scenario) : scenario_(scenario) {
  const Topology& topology = scenario.topology;
  for (NodeId id = 0; id < topology.nodes().size(); ++id) {
    first_port_.push_back(records_.size());
    if (!topology.node(id).is_switch) continue;
    for (PortId port = 0; port < topology.node(id).links.size(); ++port) {
      switch_ports_.push_back({id, port});
      records_.push_back({&scenario.qos_at({id, port}), std::pmr::vector<Treatment>(&memory_),
                          std::pmr::vector<Departure>(&memory_)});
    }
  }
}

uint32_t PathTrace::kind_sent_by(NodeId host, FrameRole role, uint8_t data_tos) {
  const HostSettings& settings = scenario_.host(host);
  const NicProfile& nic = settings.nic;
  FrameKind wanted{role, data_tos,
                   std::min(settings.mtu, settings.message) + nic.data_header + nic.message_header};
  if (role == FrameRole::kAck) wanted = {role, settings.tos_of_acks(data_tos), nic.ack_header};
  if (role == FrameRole::kCnp) wanted = {role, nic.cnp_tos, nic.cnp_frame};
  auto kind = std::ranges::find_if(kinds_, [&](const FrameKind& known) {
    return known.role == role && known.tos == wanted.tos && known.longest == wanted.longest;
  });
  if (kind == kinds_.end()) kind = kinds_.insert(kind, wanted);
  kind->senders.insert(host);
  return static_cast<uint32_t>(kind - kinds_.begin());
}

Treatment PathTrace::treat(LinkEnd port, uint32_t kind, uint8_t hop,
                           const FrameHeaders& frame) const {
  hop = std::min(hop, kFarthestHop);
  const PortQos& qos = qos_at(port);
  const uint8_t priority = scenario_.priority_at(port, qos, frame.dscp);
  return {kind,
          hop,
          frame.dscp,
          priority,
          has_bit(qos.pausing.lossless, priority),
          qos.rewrites_dscp,
          inner_dscp_of(frame)};
}

Treatment PathTrace::arrive(LinkEnd port, uint32_t kind, uint8_t hop, uint8_t dscp) {
  hop = std::min(hop, kFarthestHop);
  PortRecord& record = records_[index_of(port)];
  for (const Treatment& known : record.arrivals) {
    if (known.kind == kind && known.hop == hop && known.dscp == dscp && !known.inner_dscp)
      return known;
  }
  return record.arrivals.emplace_back(treat(port, kind, hop, {.dscp = dscp}));
}

void PathTrace::record_arrival(LinkEnd port, const Treatment& treatment) {
  std::pmr::vector<Treatment>& known = records_[index_of(port)].arrivals;
  if (std::ranges::find(known, treatment) == known.end()) known.push_back(treatment);
}

uint8_t PathTrace::depart(LinkEnd port, const Treatment& treatment) {
  const uint8_t dscp = treatment.rewritten
                           ? qos_at(port).rewritten_dscp(treatment.priority, treatment.dscp)
                           : treatment.dscp;
  record_departure(port, {treatment, dscp});
  return dscp;
}

FrameHeaders PathTrace::rewritten(LinkEnd port, const Treatment& treatment,
                                  FrameHeaders after) const {
  if (treatment.rewritten) after.dscp = qos_at(port).rewritten_dscp(treatment.priority, after.dscp);
  return after;
}

void PathTrace::record_departure(LinkEnd port, const Treatment& treatment,
                                 const FrameHeaders& leaving) {
  record_departure(port, {treatment, leaving.dscp, inner_dscp_of(leaving)});
}

void PathTrace::record_departure(LinkEnd port, const Departure& departure) {
  std::pmr::vector<Departure>& known = records_[index_of(port)].departures;
  if (std::ranges::find(known, departure) == known.end()) known.push_back(departure);
}

void PathTrace::record_choice(NodeId at, std::span<const PortId> ports,
                              const Treatment& treatment) {
  if (!scenario_.switch_at(at).qos.adaptive_routing || kind_of(treatment).role != FrameRole::kData)
    return;
  const auto adapts = [&](PortId port) { return qos_at({at, port}).takes_adaptive_routing; };
  if (std::ranges::none_of(ports, adapts)) return;
  for (const PortId port : ports) {
    if (!adapts(port)) unadaptive_[at].insert(port);
  }
}

Bytes PathTrace::longest_at(LinkEnd port) const {
  Bytes longest;
  const auto add = [&](const Treatment& treatment, bool is_tunnelled) {
    longest = std::max(longest, kind_of(treatment).longest + (is_tunnelled ? kVxlanHeaders : 0_B));
  };
  for (const Treatment& arrival : arrivals(port)) add(arrival, arrival.inner_dscp.has_value());
  for (const Departure& one : departures(port)) add(one, one.next_inner_dscp.has_value());
  return longest;
}

bool PathTrace::carries_tunnel(LinkEnd port) const {
  return std::ranges::any_of(arrivals(port),
                             [](const Treatment& one) { return one.inner_dscp.has_value(); }) ||
         std::ranges::any_of(departures(port),
                             [](const Departure& one) { return one.next_inner_dscp.has_value(); });
}

void PathTrace::follow_walk(uint32_t kind, const FlowSpec& flow, const Routes& routes) {
  const Walk walk = routes.walk(flow, false);
  if (!walk.arrives() || walk.hops.empty()) return;
  FrameHeaders frame = walk.hops[0].arrived;
  frame.dscp = static_cast<uint8_t>(dscp_of(kinds_[kind].tos));
  uint8_t count = 0;
  for (const Walk::Hop& hop : walk.hops) {
    const Treatment treatment = treat(hop.in, kind, count + 1, frame);
    count = treatment.hop;
    record_arrival(hop.in, treatment);
    if (!hop.out) return;
    const LinkEnd out{hop.in.node, *hop.out};
    frame = rewritten(out, treatment,
                      routes.network()->after(out.node, frame, hop.step, treatment.priority));
    record_departure(out, treatment, frame);
  }
}

void PathTrace::follow_data(const FlowSpec& flow, const Routes& routes) {
  const HostSettings& source = scenario_.host(flow.source);
  const uint8_t tos = source.tos_sent(flow.tos.value_or(source.tos));
  const uint32_t kind = kind_sent_by(flow.source, FrameRole::kData, tos);
  if (routes.network() != nullptr) return follow_walk(kind, flow, routes);
  const std::vector<LinkEnd> path = routes.path(flow, false);
  auto dscp = static_cast<uint8_t>(dscp_of(tos));
  for (size_t hop = 1; hop < path.size(); ++hop) {
    const LinkEnd in = scenario_.topology.far_end(path[hop - 1]);
    dscp = depart(path[hop], arrive(in, kind, static_cast<uint8_t>(hop), dscp));
  }
}

Marking PathTrace::marking_at(LinkEnd port, const Treatment& treatment) const {
  return scenario_.switch_at(port.node).qos.marking(qos_at(port), class_at(port, treatment),
                                                    scenario_.topology.cable_at(port).speed);
}

}  // namespace rocelab
