// In-band telemetry: what each switch on the path tells the sender about its egress port.
#pragma once

#include <array>
#include <cstdint>

#include "core/units.h"

namespace rocelab {

struct HopRecord {
  Time time;
  Bytes sent;  // On the wire, by this port, before this packet.
  Bytes queued;
  Rate link_rate;
};

struct Telemetry {
  // Switches past this many add no record.
  static constexpr uint32_t kMostHops = 8;

  uint32_t hop_count = 0;
  std::array<HopRecord, kMostHops> hops{};
};

}  // namespace rocelab
