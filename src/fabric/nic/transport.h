// How a host's queue pairs behave: its NIC profile and settings, with what its controller needs.
#pragma once

#include <algorithm>

#include "cc/controller.h"
#include "fabric/nic/message_run.h"
#include "fabric/packet.h"
#include "scenario/scenario.h"

namespace rocelab {

struct Transport {
  Transport(const HostSettings& host, Algorithm& controller)
      : nic(host.nic),
        mtu(host.mtu),
        message(host.message),
        tos(host.tos),
        algorithm(&controller),
        window(host.nic.window.value_or(controller.needs().window)),
        repace(host.nic.repace || controller.needs().repace),
        // A window can close on any packet, so each must bring its own ACK.
        ack_every(controller.needs().ack_every_packet || window != Window::kNone ? 1
                                                                                 : nic.ack_every),
        rewind_packets(nic.rewind_to_chunk ? std::max<int64_t>(nic.chunk / mtu, 1) : 1) {
    const Feedback feedback = controller.needs().feedback;
    if (feedback == Feedback::kTimestamp) feedback_flags = Packet::kHasTimestamp;
    if (feedback == Feedback::kTelemetry) feedback_flags = Packet::kHasTelemetry;
  }

  MessageRun messages_of(const FlowSpec& flow) const { return {flow.size, message, mtu}; }

  uint8_t tos_of(const FlowSpec& flow) const {
    const uint8_t asked = flow.tos.value_or(tos);
    return nic.sets_ect ? static_cast<uint8_t>((asked & ~Packet::kEcnBits) | Packet::kEct0) : asked;
  }

  // Frames without the controller's feedback.
  Bytes data_frame(const Segment& segment) const {
    const int64_t mask = nic.payload_alignment.count() - 1;
    const Bytes padded = Bytes::from((segment.payload.count() + mask) & ~mask);
    return nic.data_header + padded + (segment.index == 0 ? nic.message_header : Bytes());
  }
  Bytes ack_frame(Bytes feedback = {}) const {
    return std::max(nic.ack_header + feedback, nic.smallest_ack);
  }

  Bytes feedback_size(uint8_t flags) const {
    if ((flags & Packet::kHasTelemetry) != 0) return nic.telemetry_bytes;
    return (flags & Packet::kHasTimestamp) != 0 ? nic.timestamp_bytes : Bytes();
  }

  NicProfile nic;
  Bytes mtu;
  Bytes message;
  uint8_t tos;
  Algorithm* algorithm;
  Window window;
  bool repace;
  int64_t ack_every;
  int64_t rewind_packets;
  uint8_t feedback_flags = 0;
};

// A NIC trusts DSCP.
inline uint32_t priority_of(uint8_t tos) { return tos >> 5U; }

}  // namespace rocelab
