// The flows that are running in a lab just now, with those that are alike taken together.
#pragma once

#include <map>
#include <string>

#include "lab/lab.h"

namespace rocelab {

struct TrafficKind {
  NodeId source;
  NodeId destination;
  std::string kind;  // "write", "send", "read", "udp", or "real" for an outside host's RoCE.
  uint8_t tos;
  bool is_scenarios;

  auto operator<=>(const TrafficKind&) const = default;
};

struct RunningFlow {
  FlowId id;
  Time start;  // Ids are used again.
  Bytes delivered;
  int64_t cnps;
};

using RunningTraffic = std::map<TrafficKind, std::vector<RunningFlow>>;

RunningTraffic running_traffic(Lab& lab);

}  // namespace rocelab
