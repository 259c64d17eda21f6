// One end of a link. Frames on their way to a port wait in its ring, already in order of arrival.
#pragma once

#include <cstdint>
#include <memory>

#include "core/random.h"
#include "core/units.h"
#include "engine/actor.h"
#include "engine/ring.h"
#include "fabric/packet.h"
#include "fabric/pause_state.h"
#include "fabric/wire_clock.h"

namespace rocelab {

struct Arrival {
  Time time;
  Packet packet;
};

static_assert(sizeof(Arrival) == 32);

struct FrameCount {
  int64_t frames = 0;
  Bytes bytes;

  void add(const Packet& packet) {
    ++frames;
    bytes += packet.size();
  }
  friend FrameCount operator-(FrameCount a, FrameCount b) {
    return {a.frames - b.frames, a.bytes - b.bytes};
  }
};

// What a faulty link does to the frames that a port sends. It spares PFC frames, so that a
// fault is never mistaken for too little headroom.
struct Impairment {
  double drop = 0;
  double mark = 0;
  bool down = false;
  Bytes longest_frame = Bytes::max();

  bool operator==(const Impairment&) const = default;
};

// The counters that change only now and then.
struct PortEvents {
  FrameCount lost_on_link;
  FrameCount buffer_drops;    // At ingress, where a switch counts them.
  FrameCount no_route_drops;  // At ingress too.
  FrameCount pfc_sent;        // Pauses and resumes.
  FrameCount pfc_received;
  int64_t too_long = 0;  // Of those lost on the link.
  Bytes longest_lost;
  Bytes appended;  // Telemetry added to frames as they left.
  int64_t pauses_sent = 0;
  int64_t pauses_received = 0;
  int64_t ecn_marks = 0;
};

// What every frame touches comes first, in two cache lines.
struct alignas(64) Port {
  Port(Rate link_rate, const Framing& framing, Duration flight, Random fault_stream)
      : flight_time(flight), clock(link_rate, framing), rate(link_rate), random(fault_stream) {}

  Bytes bytes_on_wire() const { return sent.bytes + clock.gap() * sent.frames; }

  Time busy_until;
  Duration flight_time;
  WireClock clock;
  Ring<Arrival>* peer_arrivals = nullptr;
  Inlet peer;
  bool inspected = false;  // It is impaired or tapped.
  bool tapped = false;

  alignas(64) Ring<Arrival> arrivals;
  FrameCount sent;
  FrameCount received;

  Rate rate;
  PauseState pause;
  PauseState asked_pause;  // What it has asked of its peer.
  Impairment impairment;
  Random random;
  PortEvents events;
};

}  // namespace rocelab
