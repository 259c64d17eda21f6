// How a switch divides its buffer: headroom and reserves for each port, and pools from the rest.
#pragma once

#include <array>
#include <vector>

#include "core/units.h"
#include "scenario/scenario.h"

namespace rocelab {

// Room outside the pools, for lossless frames that arrive after a pause is due.
struct Headroom {
  Bytes size;
  Bytes xoff;  // Pause when more than this is in use.
  Bytes xon;   // Resume when no more than this is.
};

struct PortBufferPlan {
  Headroom headroom;
  double lossless_alpha = 1;
};

struct BufferPlan {
  Bytes total;
  std::array<Bytes, kPools> pools;
  std::vector<PortBufferPlan> ports;
};

// NVIDIA's formula, for the worst mix of small frames. `response` is the least time to allow for
// the two ends to act on a pause.
Headroom spectrum_headroom(const AsicProfile& asic, Rate speed, Duration cable, Duration response);

// What the port needs for the link that it really has.
Headroom headroom_needed(const Scenario& scenario, LinkEnd port);

// Throws an InputError if the headroom leaves nothing to share.
BufferPlan plan_buffer(const Scenario& scenario, NodeId id);

}  // namespace rocelab
