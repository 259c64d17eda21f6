#include "audit/checks.h"

#include <fmt/format.h>

namespace rocelab {

std::vector<std::string> FabricChecks::senders_of(const FrameKind& kind) const {
  std::vector<std::string> names;
  names.reserve(kind.senders.size());
  for (const NodeId id : kind.senders) names.push_back(name_of(id));
  return names;
}

void FabricChecks::report(std::string code, Severity severity, LinkEnd port,
                          const std::string& message, std::string command) {
  if (skips_assumed_switches && scenario().switch_at(port.node).is_assumed) return;
  reported.emplace(code, port.node);
  findings.add({std::move(code), severity, topology().place_name(port),
                fmt::format("{} On {}:", message, name_of(port.node)), std::move(command)});
}

}  // namespace rocelab
