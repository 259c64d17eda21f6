// What is too bulky to travel in a Packet waits in a side record, and the packet carries a handle.
// Records never move, and only the node that holds the packet touches its record.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "cc/telemetry.h"
#include "core/prefetch.h"
#include "wire/packet.h"

namespace rocelab {

// One that is lent holds what its last user left.
struct alignas(64) SideRecord {
  Telemetry telemetry;
  std::array<uint64_t, 4> bitmap{};  // For a transport's own use, such as a selective ACK.
};

// All the records of a fabric. Shards take and return them a block's worth at a time.
class RecordStore {
 public:
  static constexpr uint32_t kBlockSize = 1024;

  SideRecord* const* blocks() const { return directory_.get(); }
  [[gnu::noinline]] void lend(std::vector<uint32_t>& handles) {
    const std::scoped_lock lock(mutex_);
    if (spare_.empty()) {
      if (blocks_.size() == kMostBlocks) throw std::bad_alloc();
      const size_t block = blocks_.size();
      directory_[block] = blocks_.emplace_back(std::make_unique<SideRecord[]>(kBlockSize)).get();
      for (uint32_t i = kBlockSize; i > 0; --i)
        spare_.push_back(static_cast<uint32_t>(block) * kBlockSize + i - 1);
    }
    handles.insert(handles.end(), spare_.end() - kBlockSize, spare_.end());
    spare_.resize(spare_.size() - kBlockSize);
  }
  // Those that were freed longest ago, and so are least likely to be in a cache.
  [[gnu::noinline]] void take_back(std::vector<uint32_t>& handles) {
    const std::scoped_lock lock(mutex_);
    spare_.insert(spare_.end(), handles.begin(), handles.begin() + kBlockSize);
    handles.erase(handles.begin(), handles.begin() + kBlockSize);
  }
  size_t lent() const { return blocks_.size() * kBlockSize - spare_.size(); }

 private:
  static constexpr size_t kMostBlocks = size_t{1} << 17;

  // It never grows, so readers need no lock. Only the pages in use exist.
  std::unique_ptr<SideRecord*[]> directory_ =
      std::make_unique_for_overwrite<SideRecord*[]>(kMostBlocks);
  std::mutex mutex_;
  std::vector<std::unique_ptr<SideRecord[]>> blocks_;
  std::vector<uint32_t> spare_;
};

// One shard's share of them.
class RecordPool {
 public:
  explicit RecordPool(RecordStore& store) : blocks_(store.blocks()), store_(store) {}

  SideRecord& attach_to(Packet& packet) {
    if (free_.empty()) store_.lend(free_);
    const uint32_t clock = packet.sent_ns;
    packet.record = free_.back();
    packet.flags |= Packet::kHasRecord;
    free_.pop_back();
    of(packet).telemetry.hop_count = 0;
    of(packet).telemetry.sender_clock = clock;
    return of(packet);
  }
  // A handle depends on the number of threads, so no observer may see one.
  Packet detached(Packet packet) const {
    if (packet.has(Packet::kHasRecord)) packet.sent_ns = of(packet).telemetry.sender_clock;
    return packet;
  }

  SideRecord& at(uint32_t handle) const {
    return blocks_[handle / RecordStore::kBlockSize][handle % RecordStore::kBlockSize];
  }
  SideRecord& of(const Packet& packet) const { return at(packet.record); }

  // Of a packet that has a record.
  void prefetch(const Packet& packet) const { fetch_soon(&of(packet), 5 * sizeof(HopRecord)); }

  // For a packet whose journey ends. It need not have telemetry.
  void release(const Packet& packet) {
    if (!packet.has(Packet::kHasRecord)) return;
    free_.push_back(packet.record);
    // Records that die in another shard than they began in would otherwise pile up there.
    if (free_.size() == kMostKept) store_.take_back(free_);
  }

  size_t spare() const { return free_.size(); }

 private:
  static constexpr size_t kMostKept = size_t{8} * RecordStore::kBlockSize;

  SideRecord* const* blocks_;
  std::vector<uint32_t> free_;
  RecordStore& store_;
};

// A packet at the end of its way. Its record is freed with it, unless a reply has taken that.
class Received {
 public:
  Received(const Packet& packet, PortId port, RecordPool& pool)
      : packet_(packet), pool_(pool), port_(port) {}
  Received(const Received&) = delete;
  Received& operator=(const Received&) = delete;
  ~Received() {
    if (!is_passed_on_) pool_.release(packet_);
  }

  const Packet& packet() const { return packet_; }
  PortId port() const { return port_; }
  SideRecord* record() const {
    return packet_.has(Packet::kHasRecord) ? &pool_.of(packet_) : nullptr;
  }
  uint32_t sent_ns() const { return pool_.detached(packet_).sent_ns; }
  // Each is a packet to make a reply of. Only one may take the record.
  const Packet& with_record() {
    is_passed_on_ = true;
    return packet_;
  }
  Packet without_record() const {
    Packet copy = pool_.detached(packet_);
    copy.flags &= static_cast<uint8_t>(~Packet::kHasRecord);
    return copy;
  }

 private:
  const Packet& packet_;
  RecordPool& pool_;
  PortId port_;
  bool is_passed_on_ = false;
};

}  // namespace rocelab
