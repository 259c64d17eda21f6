// The two ends of a flow. Only its source touches the one, and only its destination the other.
#pragma once

#include <memory>

#include "fabric/nic/live_flow.h"
#include "fabric/nic/rank.h"
#include "fabric/nic/requester.h"
#include "fabric/nic/responder.h"

namespace rocelab {

// What a flow would see, alone in the network.
struct FlowBaseline {
  Duration base_rtt;
  Bytes bdp;
  Duration completion;
  uint32_t switches = 0;
};

// The ends have cache lines of their own, since two threads may run them.
struct Connection {
  alignas(64) Responder responder;
  Rank::End* input = nullptr;  // This and `output` only in a collective.
  int64_t writes_counted = 0;

  alignas(64) std::unique_ptr<Requester> requester;  // Only while the flow runs.
  Rank::End* output = nullptr;
  std::unique_ptr<LiveFlow> live;  // Only if an application opened it.
  FlowTrack* track = nullptr;
  FlowBaseline baseline;
  SenderOutcome outcome;  // Once it is over.
};

}  // namespace rocelab
