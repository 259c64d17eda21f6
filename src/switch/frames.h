// The frames in a switch: those that arrive in a turn, and those that wait.
#pragma once

#include <span>

#include "engine/ring.h"
#include "link/node.h"
#include "switch/buffer.h"
#include "switch/depth_histogram.h"
#include "switch/feeders.h"

namespace rocelab {

// The frames of one turn, and what is known of them before their time comes.
struct SwitchArrivals {
  std::span<const Letter> letters;
  const ForwardingDecision* decisions = nullptr;
  Bytes size;
  bool are_all_usual = true;
  bool collect_hops = false;  // Some of them do.
};

struct QueuedFrame {
  Packet packet;
  Charge charge;
};
static_assert(sizeof(QueuedFrame) == 32);

// What every frame touches is in the first two cache lines.
struct alignas(64) EgressQueue {
  Ring<QueuedFrame> frames;
  Bytes may_mark_above;
  QueueAccount account;
  Bytes bytes;
  DepthHistogram history;
  Marking marking;
  FeederTally feeders;
};

}  // namespace rocelab
