// Telemetry is too bulky to travel in a Packet, so it waits here and the packet carries a handle.
// Records never move, and only the node that holds the packet touches its record.
#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "cc/telemetry.h"
#include "fabric/packet.h"

namespace rocelab {

// All the records of a fabric. Shards take and return them a block's worth at a time.
class TelemetryStore {
 public:
  static constexpr uint32_t kBlockSize = 1024;

  Telemetry* const* blocks() const { return directory_.get(); }
  void lend(std::vector<uint32_t>& handles);
  void take_back(std::vector<uint32_t>& handles);
  size_t lent() const { return blocks_.size() * kBlockSize - spare_.size(); }

 private:
  static constexpr size_t kMostBlocks = size_t{1} << 17;

  // It never grows, so readers need no lock. Only the pages in use exist.
  std::unique_ptr<Telemetry*[]> directory_ =
      std::make_unique_for_overwrite<Telemetry*[]>(kMostBlocks);
  std::mutex mutex_;
  std::vector<std::unique_ptr<Telemetry[]>> blocks_;
  std::vector<uint32_t> spare_;
};

// One shard's way to them.
class TelemetryPool {
 public:
  explicit TelemetryPool(TelemetryStore& store) : blocks_(store.blocks()), store_(store) {}

  void attach_to(Packet& packet) {
    if (free_.empty()) store_.lend(free_);
    const uint32_t clock = std::exchange(packet.echo, free_.back());
    packet.flags |= Packet::kHasTelemetry;
    free_.pop_back();
    of(packet).hop_count = 0;
    of(packet).sender_clock = clock;
  }
  // A handle depends on the number of threads, so no observer may see one.
  Packet detached(Packet packet) const {
    if (packet.has(Packet::kHasTelemetry)) packet.echo = of(packet).sender_clock;
    return packet;
  }

  Telemetry& of(const Packet& packet) const {
    return blocks_[packet.echo / TelemetryStore::kBlockSize]
                  [packet.echo % TelemetryStore::kBlockSize];
  }

  // Of a packet that has a record.
  void prefetch(const Packet& packet) const {
    const Telemetry& record = of(packet);
    for (size_t hop = 0; hop < 5; hop += 2) __builtin_prefetch(&record.hops[hop], 1);
  }

  // For a packet whose journey ends. It need not have telemetry.
  void release(const Packet& packet) {
    if (!packet.has(Packet::kHasTelemetry)) return;
    free_.push_back(packet.echo);
    // Records that die in another shard than they began in would otherwise pile up there.
    if (free_.size() == kMostKept) store_.take_back(free_);
  }

  size_t spare() const { return free_.size(); }

 private:
  static constexpr size_t kMostKept = size_t{8} * TelemetryStore::kBlockSize;

  Telemetry* const* blocks_;
  std::vector<uint32_t> free_;
  TelemetryStore& store_;
};

}  // namespace rocelab
