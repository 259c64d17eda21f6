// What `nv show interface counters qos` has, and how close each region came to its threshold.
#pragma once

#include <cstdint>

#include "fabric/pause_state.h"
#include "fabric/port.h"
#include "fabric/switch/buffer.h"

namespace rocelab {

struct GroupCounters {
  FrameCount received;
  int64_t headroom_discards = 0;
  int64_t shared_buffer_discards = 0;
};

struct ClassCounters {
  FrameCount sent;
  int64_t buffer_discards = 0;
  int64_t red_discards = 0;
  int64_t watchdog_discards = 0;
  int64_t ecn_marks = 0;
  int64_t deadlocks = 0;  // Times that the watchdog stepped in.
};

// A port's priority group, traffic class and priority of one number.
struct QosCounters {
  uint8_t index = 0;

  GroupCounters group;
  Fill group_fill;
  bool lossless = false;

  ClassCounters queue;
  Fill queue_fill;
  EcnCurve ecn;

  PauseTally pauses_received;
  PauseTally pauses_sent;
};

}  // namespace rocelab
