// The shared buffer's accounts, with dynamic thresholds (Choudhury and Hahne, 1998): an account
// may hold alpha times what is free in its pool.
//
// A frame is charged to its ingress priority group: to a small reserve first, then to the pool,
// and then, if it is lossless, to headroom. A lossy class is also limited at its egress queue.
// A frame leaves the accounts when its transmission starts, and frees headroom first.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/units.h"
#include "fabric/switch/buffer_plan.h"
#include "scenario/scenario.h"

namespace rocelab {

// A queued frame remembers what it was charged, and to whom.
struct Charge {
  PortId ingress;
  uint16_t bytes;
  uint8_t group;
  uint8_t traffic_class;

  Bytes size() const { return Bytes::from(bytes); }
};

class SharedBuffer {
 public:
  enum class Verdict : uint8_t { kAdmitted, kAdmittedAndPause, kDropped };

  SharedBuffer(const SwitchSettings& settings, BufferPlan plan);

  Charge charge_for(PortId ingress, const PrioritySettings& priority, Bytes frame) const {
    const auto cells = (static_cast<uint64_t>((frame + cell_).count() - 1) * per_cell_) >> 32U;
    return {ingress, static_cast<uint16_t>(cell_.count() * static_cast<int64_t>(cells)),
            priority.group, priority.traffic_class};
  }

  // So little is in use that no frame could be refused or change a pause. One that leaves at
  // once then need not be charged at all.
  bool is_calm() const { return used_ <= calm_below_ && paused_groups_ == 0; }

  // `egress_queue` is what the frame's queue holds already.
  Verdict admit(const Charge& charge, Bytes egress_queue) {
    const GroupRule& rule = rules_[charge.group];
    Group& group = group_of(charge);
    if (!rule.lossless) return admit_lossy(charge, egress_queue);

    const PortBufferPlan& port = plan_.ports[charge.ingress];
    const Bytes pooled = std::clamp(group.held + charge.size() - reserve_, Bytes(), charge.size());
    if (pooled.is_zero() || in_pool(group) + pooled <= limit(rule.pool, port.lossless_alpha)) {
      group.held += charge.size();
      ingress_used_[rule.pool] += pooled;
    } else if (group.headroom + charge.size() <= port.headroom.size) {
      group.headroom += charge.size();
    } else {
      return Verdict::kDropped;
    }
    used_ += charge.size();

    const bool at_limit =
        resume_gap_ && !pooled.is_zero() && in_pool(group) >= limit(rule.pool, port.lossless_alpha);
    if (group.paused || (group.headroom <= port.headroom.xoff && !at_limit)) {
      return Verdict::kAdmitted;
    }
    group.paused = true;
    ++paused_groups_;
    return Verdict::kAdmittedAndPause;
  }

  // Returns whether the group's pause ends.
  bool release(const Charge& charge) {
    const GroupRule& rule = rules_[charge.group];
    Group& group = group_of(charge);
    const Bytes from_headroom = std::min(group.headroom, charge.size());
    const Bytes pooled_before = in_pool(group);
    group.headroom -= from_headroom;
    group.held -= charge.size() - from_headroom;
    ingress_used_[rule.pool] -= pooled_before - in_pool(group);
    if (!rule.lossless) egress_used_[egress_pools_[charge.traffic_class]] -= charge.size();
    used_ -= charge.size();
    return group.paused && resumes(charge);
  }

  bool is_lossless(uint32_t group) const { return rules_[group].lossless; }
  const BufferPlan& plan() const { return plan_; }
  // Whether every account is at zero and nothing is paused.
  bool is_empty() const;

 private:
  struct Group {
    Bytes held;  // In the reserve and the pool.
    Bytes headroom;
    bool paused = false;
  };

  struct GroupRule {
    uint8_t pool = 0;
    bool lossless = false;
  };

  Group& group_of(const Charge& charge) {
    return groups_[charge.group * plan_.ports.size() + charge.ingress];
  }
  Bytes in_pool(const Group& group) const { return std::max(group.held - reserve_, Bytes()); }
  Bytes limit(uint32_t pool, double alpha) const {
    return (plan_.pools[pool] - ingress_used_[pool]).scaled(alpha);
  }

  Verdict admit_lossy(const Charge& charge, Bytes egress_queue);
  bool resumes(const Charge& charge);

  Bytes used_;
  Bytes calm_below_;
  int64_t paused_groups_ = 0;
  Bytes cell_;
  uint64_t per_cell_;  // 2^32 / cell, rounded up.
  Bytes reserve_;
  std::optional<Bytes> resume_gap_;
  std::array<GroupRule, kPriorities> rules_{};
  std::array<Bytes, kPools> ingress_used_{};
  std::vector<Group> groups_;  // By group and then port, since most groups are never used.
  BufferPlan plan_;

  std::array<Bytes, kPools> egress_used_{};
  std::array<uint8_t, kPriorities> egress_pools_{};
  double lossy_alpha_;
  double egress_alpha_;
};

}  // namespace rocelab
