// A frame as the model sees it: a small value, with no payload and no header bytes.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/units.h"
#include "scenario/topology.h"

namespace rocelab {

using FlowId = uint32_t;

enum class PacketKind : uint8_t { kData, kProbe, kAck, kNak, kCnp, kProbeReply, kPause };

struct Packet {
  static constexpr uint8_t kAckRequest = 1;
  static constexpr uint8_t kEchoesCe = 2;
  static constexpr uint8_t kHasTelemetry = 4;
  static constexpr uint8_t kHasTimestamp = 8;

  static constexpr uint8_t kEcnBits = 3;
  static constexpr uint8_t kEct0 = 2;

  FlowId flow;
  NodeId destination;
  // Data: its PSN. ACK and NAK: the PSN expected next. Probe reply: the responder's clock.
  uint32_t sequence;
  // A telemetry handle, or else the sender's clock. Replies echo it. A pause frame's quanta.
  uint32_t echo;
  uint16_t frame_bytes;
  PacketKind kind;
  uint8_t flags;
  uint8_t tos;
  // A pause frame: the priorities that it speaks of, and those of them that it stops.
  uint8_t pause_subjects;
  uint8_t pause_stopped;

  Bytes size() const { return Bytes::from(frame_bytes); }
  void set_size(Bytes size) { frame_bytes = static_cast<uint16_t>(size.count()); }
  bool has(uint8_t flag) const { return (flags & flag) != 0; }
  // Whether it travels from the flow's destination back to its source.
  bool is_reply() const { return kind >= PacketKind::kAck; }

  uint32_t dscp() const { return tos >> 2U; }
  bool is_ce() const { return (tos & kEcnBits) == kEcnBits; }
  bool can_be_marked() const { return (tos & kEcnBits) != 0 && !is_ce(); }
  void mark_ce() { tos |= kEcnBits; }
  void clear_ce() { tos = is_ce() ? static_cast<uint8_t>(tos - kEcnBits + kEct0) : tos; }
};

static_assert(sizeof(Packet) == 24 && std::is_trivially_copyable_v<Packet>);

// A NIC's clock: nanoseconds that wrap at 32 bits.
inline uint32_t nic_clock(Time now) { return static_cast<uint32_t>(now.ns()); }

}  // namespace rocelab
