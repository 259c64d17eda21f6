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

// What an IFA record adds to that.
struct HopDetail {
  uint32_t device = 0;
  uint32_t in_port = 0;
  uint32_t out_port = 0;
  uint32_t traffic_class = 0;
  Time arrival;
};

constexpr uint32_t kFirstTtl = 64;

enum class ProbeFormat : uint8_t { kCcmad, kIfa1, kIfa2 };

// Words that a sender's program puts in its probes.
struct CustomHeader {
  uint32_t count = 0;
  std::array<uint32_t, 8> words{};
};

// The twelve bytes of a probe's answer. From the hardware they are three big-endian times: when the
// probe left, when it arrived, and when the answer left.
using ProbeAnswer = std::array<uint32_t, 3>;

// All that a packet carries beyond its headers.
struct Telemetry {
  // Switches past this many add no record.
  static constexpr uint32_t kMostHops = 8;
  static constexpr Bytes kIfaRecord = 32_B;

  uint32_t hop_count = 0;
  uint32_t sender_clock = 0;  // The handle has taken its place in the packet.
  std::array<HopRecord, kMostHops> hops{};

  // For probes.
  ProbeFormat format = ProbeFormat::kCcmad;
  bool for_program = false;  // The receiver's program must answer, and not its hardware.
  uint32_t hop_limit = 0;    // As it was sent.
  CustomHeader custom{};
  std::array<HopDetail, kMostHops> details{};
  ProbeAnswer answer{};
  Rate responder_rate{};
};

}  // namespace rocelab
