// The two ends of a flow. Only its source touches the one, and only its destination the other.
#pragma once

#include <memory>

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

struct Connection {
  Responder responder;
  std::unique_ptr<Requester> requester;  // Only while the flow runs.
  Rank::End* input = nullptr;            // Both only in a collective.
  Rank::End* output = nullptr;
  FlowTrack* track = nullptr;
  SenderOutcome outcome;  // Once it is over.
  FlowBaseline baseline;
};

}  // namespace rocelab
