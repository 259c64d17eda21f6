// Whether a switch, or its tunnel, changes a DSCP into one that the switches after it put in
// another class.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "audit/checks.h"

namespace rocelab {
namespace {

// Empty if the change does the frame no harm.
std::string code_for_rewrite(FrameRole role, bool was_lossless, bool is_lossless) {
  if (role == FrameRole::kCnp) return "cnp-class";
  const bool loses_pfc = was_lossless && !is_lossless;
  if (role == FrameRole::kAck) return loses_pfc ? "ack-class" : "";
  if (loses_pfc) return "roce-in-lossy-class";
  return was_lossless == is_lossless ? "qos-drift" : "";
}

}  // namespace

void FabricChecks::check_remarks(Severity severity) {
  const auto has_rewrite = [&](LinkEnd port) {
    return std::ranges::any_of(trace.departures(port),
                               [](const Departure& one) { return one.next_dscp != one.dscp; });
  };
  if (std::ranges::none_of(trace.switch_ports(), has_rewrite)) return;
  // If any switch keeps the new DSCP in the old priority, the rewrite is meant.
  std::map<std::pair<uint32_t, uint8_t>, PriorityMask> priorities_given;
  for (const LinkEnd port : trace.switch_ports()) {
    for (const Treatment& treatment : trace.arrivals(port))
      priorities_given[{treatment.kind, treatment.dscp}] |= bit(treatment.priority);
  }
  for (const FrameRole role : {FrameRole::kData, FrameRole::kAck, FrameRole::kCnp}) {
    for (const LinkEnd port : trace.switch_ports()) {
      const LinkEnd peer = topology().far_end(port);
      if (!topology().node(peer.node).is_switch) continue;
      for (const Departure& treatment : trace.departures(port)) {
        const uint8_t dscp = treatment.next_dscp;
        if (dscp == treatment.dscp || !has_role(treatment, role)) continue;
        const PortQos& next = trace.qos_at(peer);
        if (has_bit(priorities_given[{treatment.kind, dscp}], treatment.priority) ||
            scenario().priority_at(peer, next, treatment.dscp) != treatment.priority)
          continue;
        const uint8_t priority = scenario().priority_at(peer, next, dscp);
        const bool is_lossless = has_bit(next.pausing.lossless, priority);
        const std::string code = code_for_rewrite(role, treatment.lossless, is_lossless);
        if (code.empty()) continue;
        astray.emplace(treatment.kind, dscp);
        if (has_reported(code, port.node) || (role == FrameRole::kAck && is_blamed(port.node)))
          continue;
        const Severity weight = role == FrameRole::kData ? severity : Severity::kWarning;
        const std::string harm = fmt::format(
            "On {} that gets priority {}, {} PFC, in place of priority {}.", name_of(peer.node),
            priority, is_lossless ? "with" : "without", treatment.priority);
        if (treatment.rewritten) {
          report(code, weight, port,
                 fmt::format("{} rewrites the DSCP of {} from {} to {}. {}", name_of(port.node),
                             role_in_words(treatment), treatment.dscp, dscp, harm),
                 fixes(port).remark(treatment.priority, treatment.dscp));
        } else if (!is_blamed(port.node)) {
          blame_tunnel_dscp(code, weight, port, treatment, harm);
        }
      }
    }
  }
}

}  // namespace rocelab
