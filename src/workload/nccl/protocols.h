// NCCL's three protocols: how they cut data into messages, and what a step costs a GPU.
#pragma once

#include <algorithm>
#include <array>

#include "scenario/nccl.h"
#include "scenario/workload.h"

namespace rocelab {

// A connection's buffer has so many steps, which is its window.
constexpr int64_t kNcclSteps = 8;
constexpr Bytes kNcclClearToSend = kSignalSize;

struct NcclProtocolFacts {
  Bytes line;     // On the wire.
  Bytes payload;  // Of a line. The rest is flags.
  Bytes buffer;   // Simple's is a setting.
  Bytes least_for_a_channel;
  // From one GPU to the next, over NVLink.
  Duration ring_hop;
  Duration tree_hop;

  constexpr Bytes on_wire(Bytes size) const { return line * divide_up(size, payload); }
};

constexpr auto kNcclProtocols =
    std::to_array<NcclProtocolFacts>({{16_B, 8_B, 512_KiB, 4_KiB, 600_ns, 600_ns},
                                      {128_B, 120_B, 4'915'200_B, 5_KiB, 1900_ns, 1250_ns},
                                      {1_B, 1_B, {}, 32_KiB, 3400_ns, 4000_ns}});

constexpr const NcclProtocolFacts& facts_of(NcclProtocol protocol) {
  return kNcclProtocols[static_cast<size_t>(protocol)];
}

// The payload of one step of a buffer.
constexpr Bytes nccl_step_of(NcclProtocol protocol, const NcclSettings& settings) {
  const NcclProtocolFacts& facts = facts_of(protocol);
  if (protocol == NcclProtocol::kSimple) return settings.buffer / kNcclSteps;
  return facts.payload * (facts.buffer / kNcclSteps / facts.line);
}

// A run of messages: full ones, and then smaller ones. Their sizes are as on the wire.
struct NcclMessages {
  // There is one even for no data, so that its receiver still waits for its sender.
  static constexpr NcclMessages of(Bytes size, Bytes chunk, NcclProtocol protocol) {
    const int64_t count = std::max<int64_t>(divide_up(size, chunk), 1);
    const NcclProtocolFacts& facts = facts_of(protocol);
    return {count, count - 1, facts.on_wire(chunk), facts.on_wire(size - chunk * (count - 1))};
  }

  constexpr Bytes at(int64_t index) const { return index < full_count ? full : rest; }
  constexpr Bytes total() const { return full * full_count + rest * (count - full_count); }

  int64_t count = 0;
  int64_t full_count = 0;
  Bytes full{};
  Bytes rest{};
};

// Of a send, or of one pair's piece of an all-to-all.
constexpr NcclProtocol nccl_send_protocol(Bytes size, int64_t channels) {
  return size <= 16_KiB * channels ? NcclProtocol::kLl : NcclProtocol::kSimple;
}

// Short sends go in smaller chunks. Those of several senders may share each message.
constexpr NcclMessages nccl_send_messages(Bytes size, int64_t senders, int64_t channels,
                                          const NcclSettings& settings) {
  constexpr int64_t kMostSharing = 8;
  const Bytes a_channel = size / senders / channels;
  const Bytes whole = settings.send_chunk;
  const Bytes chunk = whole / (a_channel < whole ? 4 : a_channel < whole * kNcclSteps ? 2 : 1);
  return NcclMessages::of(size, chunk * std::min(senders, kMostSharing),
                          nccl_send_protocol(size / senders, channels));
}

}  // namespace rocelab
