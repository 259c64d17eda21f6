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

// A queued frame remembers what it was charged, and to whom.
struct Charge {
  PortId ingress;
  uint16_t bytes;
  uint8_t group;
  uint8_t traffic_class;

  Bytes size() const { return Bytes::from(bytes); }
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

  Charge charge_for(PortId ingress, uint8_t group, uint8_t traffic_class, Bytes frame) const {
    const auto cells = (static_cast<uint64_t>((frame + cell_).count() - 1) * per_cell_) >> 32U;
    return {ingress, static_cast<uint16_t>(cell_.count() * static_cast<int64_t>(cells)), group,
            traffic_class};
  }

  // So little is in use that no frame could be refused or change a pause. One that leaves at
  // once then need not be charged at all.
  bool is_calm() const { return used_ <= calm_below_ && paused_groups_ == 0; }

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
    if (queue.held > queue.peak) [[unlikely]] {
      queue.peak = queue.held;
      queue.others_at_peak = egress_used_[queue.pool] - queue.held;
    }
    if (group.held + group.headroom > group.peak) [[unlikely]] {
      group.peak = group.held + group.headroom;
      others_at_peak_[index_of(charge.ingress, charge.group)] =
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
  Bytes calm_below_ = Bytes::max();
  int64_t paused_groups_ = 0;
  Bytes cell_;
  uint64_t per_cell_;  // 2^32 / cell, rounded up.
  size_t port_count_;
  std::vector<Group> groups_;  // By group and then port, since most groups are never used.
  std::array<Bytes, kPools> ingress_used_{};
  std::array<Bytes, kPools> egress_used_{};

  // Below these, a frame's other three regions are sure to take it.
  Bytes ingress_ports_calm_below_ = Bytes::max();
  Bytes egress_calm_below_ = Bytes::max();
  std::optional<Bytes> resume_gap_;
  Bytes drop_jitter_;
  Random random_;
  std::vector<Bytes> others_at_peak_;  // It is indexed as groups_ is.
  BufferPlan plan_;
};

}  // namespace rocelab
