#include "switch/buffer.h"

#include <span>
#include <utility>

namespace rocelab {
namespace {

// Even if this one region held everything, it would be under its limit.
void lower_to_calm(Bytes& level, const RegionLimit& limit, const BufferPlan::Side& side) {
  level = std::min(level, limit.ceiling(side.sizes[limit.pool]) - kLargestCharge * 2);
}

size_t groups_in(const BufferPlan& plan) {
  size_t count = 0;
  for (const PortBufferPlan& port : plan.ports)
    count = std::max<size_t>(count, std::ranges::max(port.qos->group_of_priority) + 1);
  return count;
}

}  // namespace

SharedBuffer::SharedBuffer(const AsicProfile& asic, BufferPlan plan, Random random)
    : cells_(asic.cell),
      port_count_(plan.ports.size()),
      resume_gap_(asic.resume_gap),
      drop_jitter_(asic.drop_jitter),
      random_(random) {
  replan(std::move(plan));
}

void SharedBuffer::replan(BufferPlan plan) {
  plan_ = std::move(plan);
  groups_.resize(std::max(groups_.size(), groups_in(plan_) * port_count_));
  others_at_peak_.resize(groups_.size());
  for (Group& group : groups_) group.lossless = false;
  calm_below_ = ingress_ports_calm_below_ = egress_calm_below_ = Bytes::max();
  for (PortId port = 0; port < port_count_; ++port) {
    const PortQos& qos = *plan_.ports[port].qos;
    for (uint32_t priority = 0; priority < kPriorities; ++priority) {
      const uint32_t index = qos.group_of_priority[priority];
      Group& group = groups_[index_of(port, index)];
      group.limit = plan_.group_limit(port, index);
      group.lossless = plan_.is_lossless(port, index);
      const RegionLimit queue = plan_.class_limit(port, qos.class_of_priority[priority]);
      lower_to_calm(calm_below_, group.limit, plan_.ingress);
      lower_to_calm(ingress_ports_calm_below_, plan_.ingress_port_limit(port, group.limit.pool),
                    plan_.ingress);
      lower_to_calm(egress_calm_below_, queue, plan_.egress);
      lower_to_calm(egress_calm_below_, plan_.egress_port_limit(port, queue.pool), plan_.egress);
    }
  }
  calm_below_ = std::min({calm_below_, ingress_ports_calm_below_, egress_calm_below_});

  groups_in_one_pool_ = 0;
  for (uint32_t index = 0; index * port_count_ < groups_.size(); ++index) {
    const auto row = std::span(groups_).subspan(index_of(0, index), port_count_);
    const auto is_as_first = [&](const Group& one) { return one.limit.pool == row[0].limit.pool; };
    if (std::ranges::all_of(row, is_as_first)) groups_in_one_pool_ |= bit(index);
  }

  ingress_used_ = {};
  for (Group& group : groups_) {
    ingress_used_[group.limit.pool] += group.pooled();
    if (!group.lossless && std::exchange(group.paused, false)) --paused_groups_;
  }
}

bool SharedBuffer::is_empty() const {
  const auto unused = [](const Group& group) {
    return group.held.is_zero() && group.headroom.is_zero() && !group.paused;
  };
  return used_.is_zero() && paused_groups_ == 0 && std::ranges::all_of(groups_, unused) &&
         std::ranges::all_of(ingress_used_, &Bytes::is_zero) &&
         std::ranges::all_of(egress_used_, &Bytes::is_zero);
}

SharedBuffer::Verdict SharedBuffer::admit_under_pressure(const Charge& charge, PortId egress,
                                                         QueueAccount& queue, Bytes port_held) {
  Group& group = group_of(charge);
  const Headroom& headroom = plan_.ports[charge.ingress].headroom;
  const Bytes jitter = group.lossless ? Bytes() : drop_jitter_.scaled(random_.uniform());
  const bool egress_agrees = fits_egress(charge, jitter, egress, queue, port_held);
  if (egress_agrees && fits_ingress(charge, jitter, group)) {
    add_to_pool(group, charge);
  } else if (!group.lossless) {
    return egress_agrees ? Verdict::kRefusedAtIngress : Verdict::kRefusedAtEgress;
  } else if (group.headroom + charge.size() <= headroom.size) {
    group.headroom += charge.size();
    in_headroom_ += charge.size();
  } else {
    return Verdict::kHeadroomFull;
  }
  add_to_totals(group, charge, queue);

  if (!group.lossless || group.paused) return Verdict::kAdmitted;
  const bool at_limit = resume_gap_ && !group.pooled().is_zero() &&
                        group.pooled() >= group.limit.allowance(free_in(group));
  if (group.headroom <= headroom.xoff && !at_limit) return Verdict::kAdmitted;
  group.paused = true;
  ++paused_groups_;
  return Verdict::kAdmittedAndPause;
}

bool SharedBuffer::fits_ingress(const Charge& charge, Bytes jitter, const Group& group) const {
  if (group.held + charge.size() <= group.limit.reserve) return true;
  const Bytes wanted = group.held + jitter + charge.size() - group.limit.reserve;
  const Bytes free = free_in(group) - jitter;
  if (wanted > group.limit.allowance(free)) return false;
  if (used_ <= ingress_ports_calm_below_) return true;

  Bytes port_wants = wanted - group.pooled();
  for (size_t index = charge.ingress; index < groups_.size(); index += port_count_) {
    const Group& sibling = groups_[index];
    if (sibling.limit.pool == group.limit.pool) port_wants += sibling.pooled();
  }
  const RegionLimit port = plan_.ingress_port_limit(charge.ingress, group.limit.pool);
  return port_wants - port.reserve <= port.allowance(free);
}

bool SharedBuffer::fits_egress(const Charge& charge, Bytes jitter, PortId egress,
                               const QueueAccount& queue, Bytes port_held) const {
  // An empty queue always takes a frame, as the hardware's small egress reserve ensures.
  if (used_ <= egress_calm_below_ || queue.held.is_zero()) return true;
  const Bytes free = plan_.egress.sizes[queue.pool] - egress_used_[queue.pool] - jitter;
  const auto fits = [&](Bytes held, const RegionLimit& limit) {
    return held + jitter + charge.size() - limit.reserve <=
           std::max(limit.allowance(free), Bytes());
  };
  return fits(queue.held, plan_.class_limit(egress, charge.traffic_class)) &&
         fits(port_held, plan_.egress_port_limit(egress, queue.pool));
}

bool SharedBuffer::resumes(const Charge& charge) {
  Group& group = group_of(charge);
  if (group.headroom > plan_.ports[charge.ingress].headroom.xon) return false;
  if (resume_gap_ && !group.pooled().is_zero() &&
      group.pooled() + *resume_gap_ > group.limit.allowance(free_in(group))) {
    return false;
  }
  group.paused = false;
  --paused_groups_;
  return true;
}

std::optional<Bytes> SharedBuffer::excess(PortId port, uint32_t group) const {
  const Group& account = groups_[index_of(port, group)];
  if (!account.paused) return std::nullopt;
  return std::max(account.headroom - plan_.ports[port].headroom.xon, 1_B);
}

Bytes SharedBuffer::allowance(const Charge& charge, PortId egress) const {
  const RegionLimit limit = plan_.class_limit(egress, charge.traffic_class);
  const Bytes own = limit.allowance(plan_.egress.sizes[limit.pool] - egress_used_[limit.pool]);
  const Group& group = groups_[index_of(charge.ingress, charge.group)];
  return limit.alpha < kInfiniteAlpha ? own : std::min(own, group.limit.allowance(free_in(group)));
}

Fill SharedBuffer::group_fill(PortId port, uint32_t group) const {
  const size_t index = index_of(port, group);
  if (index >= groups_.size()) return {{}, plan_.group_threshold(port, group)};
  return {groups_[index].peak, plan_.group_threshold(port, group, others_at_peak_[index])};
}

BufferUsage SharedBuffer::group_usage(PortId port, uint32_t group) const {
  if (index_of(port, group) >= groups_.size()) return {};
  const Group& account = groups_[index_of(port, group)];
  return {account.held + account.headroom, account.peak};
}

BufferUsage SharedBuffer::pool_usage(uint32_t pool, bool is_ingress) const {
  const Bytes used = (is_ingress ? ingress_used_ : egress_used_)[pool];
  BufferUsage usage{used, used};
  for (size_t index = 0; is_ingress && index < groups_.size(); ++index) {
    const Group& group = groups_[index];
    if (group.limit.pool != pool) continue;
    usage.most = std::max(usage.most, group.peak - group.limit.reserve + others_at_peak_[index]);
  }
  return usage;
}

void SharedBuffer::clear_watermarks(PortId port) {
  for (size_t index = port; index < groups_.size(); index += port_count_) {
    groups_[index].peak = groups_[index].held + groups_[index].headroom;
    others_at_peak_[index] = {};
  }
}

Fill SharedBuffer::queue_fill(PortId port, uint32_t traffic_class,
                              const QueueAccount& queue) const {
  return {queue.peak, plan_.class_threshold(port, traffic_class, queue.others_at_peak)};
}

}  // namespace rocelab
