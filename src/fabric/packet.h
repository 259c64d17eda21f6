// A frame as the model sees it: a small value, with no payload and no header bytes.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/units.h"
#include "scenario/topology.h"
#include "scenario/tos.h"

namespace rocelab {

using FlowId = uint32_t;

enum class PacketKind : uint8_t {
  kData,
  kProbe,
  kDatagram,
  kEchoRequest,
  kCarried,  // A real frame, on its way to one host.
  kLocal,    // A real frame that follows no route: it is flooded, or is for the next node.
  kAck,
  kNak,
  kCnp,
  kProbeReply,
  kReadRequest,
  kEchoReply,
  kPause,
};

struct Packet {
  static constexpr uint8_t kAckRequest = 1;
  static constexpr uint8_t kEchoesCe = 2;
  static constexpr uint8_t kHasTelemetry = 4;
  static constexpr uint8_t kHasTimestamp = 8;
  static constexpr uint8_t kCollectsHops = 16;  // Switches add to its telemetry.
  static constexpr uint8_t kUnordered = 32;     // Its connection uses selective repeat.
  static constexpr uint8_t kCredited = 64;      // Its receiver grants credit.
  static constexpr uint8_t kPoll = 128;         // Data, with selective repeat, after a timeout.
  static constexpr uint8_t kRoceData = 128;     // A real frame that congestion control governs.
  static constexpr uint8_t kWholeLink = 128;    // A pause by IEEE 802.3x.

  FlowId flow;
  NodeId destination;
  // Data: its PSN. ACK: the PSN expected next. NAK: the first one missing. Probe: the sender's
  // clock. READ request: the first PSN of its message. Echo: its number. Real frame: where its
  // bytes are kept.
  uint32_t sequence;
  // A telemetry handle, or else the sender's clock. Replies echo it. A pause frame's quanta. An
  // echo's length.
  uint32_t echo;
  uint16_t frame_bytes;
  // ACK: bytes held out of order, plus any credit, in kCreditUnits. Selective NAK: how many are
  // missing. Echo: its offset as a fragment. Real frame: its number. Pause: see below.
  uint16_t detail;
  PacketKind kind;
  uint8_t flags;
  uint8_t tos;
  uint8_t entropy;  // Flips low bits of the flow's source port.

  // The priorities that a pause frame speaks of, and those of them that it stops.
  uint8_t pause_subjects() const { return static_cast<uint8_t>(detail); }
  uint8_t pause_stopped() const { return static_cast<uint8_t>(detail >> 8U); }
  void set_pause(uint8_t subjects, uint8_t stopped) {
    detail = static_cast<uint16_t>(subjects | stopped << 8U);
  }

  Bytes size() const { return Bytes::from(frame_bytes); }
  void set_size(Bytes size) { frame_bytes = static_cast<uint16_t>(size.count()); }
  bool has(uint8_t flag) const { return (flags & flag) != 0; }
  // Whether it travels from the flow's destination back to its source.
  bool is_reply() const { return kind >= PacketKind::kAck; }
  bool is_echo() const {
    return kind == PacketKind::kEchoRequest || kind == PacketKind::kEchoReply;
  }
  bool is_real() const { return kind == PacketKind::kCarried || kind == PacketKind::kLocal; }
  bool is_rdma() const {
    return kind != PacketKind::kDatagram && kind != PacketKind::kLocal && !is_echo();
  }

  bool is_ce() const { return rocelab::is_ce(tos); }
  bool can_be_marked() const { return is_ect(tos) && !is_ce(); }
  void mark_ce() { tos |= kEcnBits; }
  void clear_ce() { tos = is_ce() ? with_ecn(tos, kEct0) : tos; }
};

static_assert(sizeof(Packet) == 24 && std::is_trivially_copyable_v<Packet>);

constexpr Bytes kCreditUnit = 256_B;

}  // namespace rocelab
