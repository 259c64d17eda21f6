// One end of a link.
#pragma once

#include <cstdint>

#include "core/random.h"
#include "core/units.h"
#include "engine/inbox.h"
#include "link/pause_state.h"
#include "results/port_counters.h"
#include "wire/packet.h"
#include "wire/wire_clock.h"

namespace rocelab {

// What a faulty link does to the frames that a port sends. Random loss spares PFC frames, so that
// it is never mistaken for too little headroom.
struct Impairment {
  double drop = 0;
  double mark = 0;
  double bit_error_rate = 0;
  bool down = false;
  bool is_silent = false;  // It has a carrier, and yet carries nothing.
  Bytes longest_frame = Bytes::max();
  Rate speed = Rate::max();

  bool carries_nothing() const { return down || is_silent; }
  bool loses_at_random() const { return drop > 0 || bit_error_rate > 0; }
  bool operator==(const Impairment&) const = default;
};

// All that sending a frame touches: one cache line, beside those of the node's other ports.
struct alignas(64) Wire {
  Wire(Rate rate, const Framing& framing, Duration flight)
      : flight_time(flight), clock(rate, framing) {}

  Bytes bytes_on_wire() const { return sent.bytes + clock.gap() * sent.frames; }

  Time busy_until;
  Duration flight_time;
  WireClock clock;
  FrameCount sent;
  Inbox* peer = nullptr;
  uint32_t peer_inlet = 0;
  // Longer frames take the slow way: all, if it is tapped or faulty, and else those past its MTU.
  uint16_t inspects_above = UINT16_MAX;
  bool tapped = false;
};

static_assert(sizeof(Wire) == 64);

// The rest.
struct Port {
  Port(Rate link_rate, Random fault_stream) : rate(link_rate), random(fault_stream) {}

  Rate rate;
  PauseState pause;
  PauseState asked_pause;  // What it has asked of its peer.
  Impairment impairment;
  Random random;
  PortEvents events;
};

}  // namespace rocelab
