// The shared buffer's accounts, with dynamic thresholds (Choudhury and Hahne, 1998).
//
// A frame is stored once, in whole cells, and charged to four regions: its ingress port and
// priority group, and its egress port and queue. It enters only if each is under its limit.
// Otherwise a lossless frame waits in its group's headroom, and a lossy one is dropped. A frame
// leaves the accounts when its transmission starts, and frees headroom first.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/random.h"
#include "core/units.h"
#include "results/port_counters.h"
#include "scenario/scenario.h"
#include "switch/buffer_plan.h"

namespace rocelab {

// More than any frame's charge, and no less than any jitter.
constexpr Bytes kLargestCharge = 16_KiB;

// A queued frame remembers what it was charged, and to whom.
struct Charge {
  PortId ingress;
  uint16_t bytes;
  uint8_t group;
  uint8_t traffic_class;

  Bytes size() const { return Bytes::from(bytes); }
};

struct Cells {
  explicit Cells(Bytes cell) : size(cell), inverse(divide_up(4096_MiB, cell)) {}

  // The bytes of the whole cells that a frame takes.
  Bytes holding(Bytes frame) const {
    return size * (((frame + size).count() - 1) * inverse >> 32U);
  }

  Bytes size;
  int64_t inverse;  // 2^32 / size, rounded up.
};

// It lives in its queue, to share that cache line.
struct QueueAccount {
  Bytes held;
  Bytes peak;
  uint8_t pool = 0;
  Bytes others_at_peak;
};

class SharedBuffer {
 public:
  enum class Verdict : uint8_t {
    kAdmitted,
    kAdmittedAndPause,
    kHeadroomFull,
    kRefusedAtIngress,
    kRefusedAtEgress,
  };

  SharedBuffer(const AsicProfile& asic, BufferPlan plan, Random random);

  // What is held stays so, even past a new limit. A group that is no longer lossless resumes.
  void replan(BufferPlan plan);
  void move_to_pool(QueueAccount& queue, uint8_t pool) {
    egress_used_[queue.pool] -= queue.held;
    egress_used_[pool] += queue.held;
    queue.pool = pool;
  }

  Cells cells() const { return cells_; }
  Charge charge_for(PortId ingress, uint8_t group, uint8_t traffic_class, Bytes frame) const {
    return {ingress, static_cast<uint16_t>(cells_.holding(frame).count()), group, traffic_class};
  }

  // So little is in use that no frame could be refused or change a pause. One that leaves at
  // once then need not be charged at all.
  bool is_calm() const { return used_ <= calm_below_ && paused_groups_ == 0; }

  // Whether it would be so even if these frames came and none left, and CalmAccounts may keep this
  // group meanwhile.
  bool stays_calm_with(uint8_t group, Bytes size, int64_t frames) const {
    return is_calm() && used_ + size + cells_.size * frames <= calm_below_ &&
           in_headroom_.is_zero() && has_bit(groups_in_one_pool_, group);
  }
  class CalmAccounts;

  Bytes used() const { return used_; }
  bool holds_nothing() const { return used_.is_zero(); }

  // `port_held()` is what the egress port's queues hold in this queue's pool.
  template <class PortHeld>
  Verdict admit(const Charge& charge, PortId egress, QueueAccount& queue, PortHeld port_held) {
    Group& group = group_of(charge);
    if (!is_calm()) return admit_under_pressure(charge, egress, queue, port_held());
    add_to_pool(group, charge);
    add_to_totals(group, charge, queue);
    return Verdict::kAdmitted;
  }

  // Returns whether the group's pause ends.
  bool release(const Charge& charge, QueueAccount& queue) {
    Group& group = group_of(charge);
    const Bytes from_headroom = std::min(group.headroom, charge.size());
    const Bytes pooled_before = group.pooled();
    group.headroom -= from_headroom;
    in_headroom_ -= from_headroom;
    group.held -= charge.size() - from_headroom;
    ingress_used_[group.limit.pool] -= pooled_before - group.pooled();
    queue.held -= charge.size();
    egress_used_[queue.pool] -= charge.size();
    used_ -= charge.size();
    return group.paused && resumes(charge);
  }

  const Random& random() const { return random_; }
  const BufferPlan& plan() const { return plan_; }
  // Whether every account is at zero and nothing is paused.
  bool is_empty() const;
  bool is_pausing() const { return paused_groups_ > 0; }
  // How much must leave before the group resumes. Empty if it is not paused.
  std::optional<Bytes> excess(PortId port, uint32_t group) const;
  // What the queue may hold just now. With no limit of its own, that is what its frames' group may.
  Bytes allowance(const Charge& charge, PortId egress) const;

  Fill group_fill(PortId port, uint32_t group) const;
  Fill queue_fill(PortId port, uint32_t traffic_class, const QueueAccount& queue) const;
  BufferUsage group_usage(PortId port, uint32_t group) const;
  // An egress pool's watermark is with its queues.
  BufferUsage pool_usage(uint32_t pool, bool is_ingress) const;
  void clear_watermarks(PortId port);

 private:
  struct alignas(64) Group {
    Bytes held;  // In the reserve and the pool.
    Bytes headroom;
    Bytes peak;
    RegionLimit limit;
    bool lossless = false;
    bool paused = false;

    Bytes pooled() const { return std::max(held - limit.reserve, Bytes()); }
  };
  static_assert(sizeof(Group) == 64);

  size_t index_of(PortId port, uint32_t group) const { return group * port_count_ + port; }
  Group& group_of(const Charge& charge) { return groups_[index_of(charge.ingress, charge.group)]; }
  Bytes free_in(const Group& group) const {
    return plan_.ingress.sizes[group.limit.pool] - ingress_used_[group.limit.pool];
  }

  void add_to_pool(Group& group, const Charge& charge) {
    const Bytes pooled_before = group.pooled();
    group.held += charge.size();
    ingress_used_[group.limit.pool] += group.pooled() - pooled_before;
  }

  void add_to_totals(Group& group, const Charge& charge, QueueAccount& queue) {
    used_ += charge.size();
    queue.held += charge.size();
    egress_used_[queue.pool] += charge.size();
    note_peaks(group, queue);
  }

  void note_peaks(Group& group, QueueAccount& queue) {
    if (queue.held > queue.peak) [[unlikely]] {
      queue.peak = queue.held;
      queue.others_at_peak = egress_used_[queue.pool] - queue.held;
    }
    if (group.held + group.headroom > group.peak) [[unlikely]] {
      group.peak = group.held + group.headroom;
      others_at_peak_[static_cast<size_t>(&group - groups_.data())] =
          ingress_used_[group.limit.pool] - group.pooled();
    }
  }

  Verdict admit_under_pressure(const Charge& charge, PortId egress, QueueAccount& queue,
                               Bytes port_held);
  bool fits_ingress(const Charge& charge, Bytes jitter, const Group& group) const;
  bool fits_egress(const Charge& charge, Bytes jitter, PortId egress, const QueueAccount& queue,
                   Bytes port_held) const;
  bool resumes(const Charge& charge);

  Bytes used_;
  Bytes in_headroom_;  // It is a part of that.
  Bytes calm_below_ = Bytes::max();
  int64_t paused_groups_ = 0;
  Cells cells_;
  size_t port_count_;
  std::vector<Group> groups_;  // By group and then port, since most groups are never used.
  std::array<Bytes, kPools> ingress_used_{};
  std::array<Bytes, kPools> egress_used_{};

  // Below these, a frame's other three regions are sure to take it.
  Bytes ingress_ports_calm_below_ = Bytes::max();
  Bytes egress_calm_below_ = Bytes::max();
  PriorityMask groups_in_one_pool_ = 0;  // These draw on the same pool at every port.
  std::optional<Bytes> resume_gap_;
  Bytes drop_jitter_;
  Random random_;
  std::vector<Bytes> others_at_peak_;  // It is indexed as groups_ is.
  BufferPlan plan_;
};

// The accounts of one group at every port, and of the queues in one pool, while the buffer stays
// calm. It keeps the totals in registers, so they must be written back before anything reads them.
class SharedBuffer::CalmAccounts {
 public:
  CalmAccounts(SharedBuffer& buffer, uint8_t group, uint8_t egress_pool)
      : buffer_(buffer),
        groups_(&buffer.groups_[buffer.index_of(0, group)]),
        egress_pool_(egress_pool) {}

  // A frame comes, or leaves if the size is negative.
  void change(PortId ingress, Bytes size, QueueAccount& queue) {
    Group& group = groups_[ingress];
    const Bytes reserve = group.limit.reserve;
    const Bytes before = group.held;
    const Bytes after = group.held = before + size;
    pooled_ += std::max(after, reserve) - std::max(before, reserve);
    used_ += size;
    queue.held += size;
    if (queue.held > queue.peak || after > group.peak) [[unlikely]] {
      write_back();
      buffer_.note_peaks(group, queue);
    }
  }

  void write_back() {
    buffer_.used_ += used_;
    buffer_.egress_used_[egress_pool_] += used_;
    buffer_.ingress_used_[groups_->limit.pool] += pooled_;
    used_ = pooled_ = {};
  }

 private:
  SharedBuffer& buffer_;
  Group* groups_;
  uint8_t egress_pool_;
  Bytes used_;
  Bytes pooled_;
};

}  // namespace rocelab
