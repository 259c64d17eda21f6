// Telemetry is too bulky to travel in a Packet, so it waits here and the packet carries a handle.
// Records never move, and only the node that holds the packet touches its record.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "cc/telemetry.h"
#include "fabric/packet.h"

namespace rocelab {

class TelemetryPool {
 public:
  void attach_to(Packet& packet) {
    if (free_.empty()) add_block();
    packet.echo = free_.back();
    packet.flags |= Packet::kHasTelemetry;
    free_.pop_back();
    of(packet).hop_count = 0;
  }

  Telemetry& of(const Packet& packet) {
    return (*blocks_[packet.echo / kBlockSize])[packet.echo % kBlockSize];
  }

  // For a packet whose journey ends. It need not have telemetry.
  void release(const Packet& packet) {
    if (packet.has(Packet::kHasTelemetry)) free_.push_back(packet.echo);
  }

  size_t in_use() const { return blocks_.size() * kBlockSize - free_.size(); }

 private:
  static constexpr uint32_t kBlockSize = 256;
  using Block = std::array<Telemetry, kBlockSize>;

  void add_block() {
    const auto first = static_cast<uint32_t>(blocks_.size() * kBlockSize);
    blocks_.push_back(std::make_unique<Block>());
    for (uint32_t i = kBlockSize; i > 0; --i) free_.push_back(first + i - 1);
  }

  std::vector<std::unique_ptr<Block>> blocks_;
  std::vector<uint32_t> free_;
};

}  // namespace rocelab
