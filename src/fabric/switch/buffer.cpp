#include "fabric/switch/buffer.h"

namespace rocelab {
namespace {

// More than any frame's charge.
constexpr Bytes kLargestCharge = 16_KiB;

}  // namespace

SharedBuffer::SharedBuffer(const SwitchSettings& settings, BufferPlan plan)
    : cell_(settings.asic.cell),
      per_cell_(static_cast<uint64_t>(divide_up(4096_MiB, cell_))),
      reserve_(settings.asic.port_reserve),
      resume_gap_(settings.asic.resume_gap),
      groups_(kPriorities * plan.ports.size()),
      plan_(std::move(plan)),
      lossy_alpha_(settings.qos.lossy_alpha),
      egress_alpha_(settings.qos.egress_alpha) {
  const Qos& qos = settings.qos;
  for (uint32_t priority = 0; priority < kPriorities; ++priority) {
    const uint8_t group = qos.priorities[priority].group;
    rules_[group].pool = qos.pool_of_group[group];
    rules_[group].lossless |= (qos.lossless_priorities & bit(priority)) != 0;
    egress_pools_[priority] = qos.classes[priority].pool;
  }
  // Even if one account held everything, it would be under the tightest limit.
  const double alpha = std::min({qos.lossless_alpha, lossy_alpha_, egress_alpha_});
  calm_below_ = std::ranges::min(plan_.pools).scaled(alpha / (1 + alpha)) - kLargestCharge * 2;
}

bool SharedBuffer::is_empty() const {
  const auto unused = [](const Group& group) {
    return group.held.is_zero() && group.headroom.is_zero() && !group.paused;
  };
  return used_.is_zero() && paused_groups_ == 0 && std::ranges::all_of(groups_, unused) &&
         std::ranges::all_of(ingress_used_, &Bytes::is_zero) &&
         std::ranges::all_of(egress_used_, &Bytes::is_zero);
}

SharedBuffer::Verdict SharedBuffer::admit_lossy(const Charge& charge, Bytes egress_queue) {
  const uint32_t ingress_pool = rules_[charge.group].pool;
  const uint32_t egress_pool = egress_pools_[charge.traffic_class];
  Group& group = group_of(charge);
  const Bytes pooled = std::clamp(group.held + charge.size() - reserve_, Bytes(), charge.size());
  const Bytes egress_limit =
      (plan_.pools[egress_pool] - egress_used_[egress_pool]).scaled(egress_alpha_);
  const bool fits_ingress =
      pooled.is_zero() || in_pool(group) + pooled <= limit(ingress_pool, lossy_alpha_);
  // An empty queue always takes a frame, as the hardware's small egress reserve ensures.
  const bool fits_egress = egress_queue.is_zero() || egress_queue + charge.size() <= egress_limit;
  if (!fits_ingress || !fits_egress) return Verdict::kDropped;
  group.held += charge.size();
  ingress_used_[ingress_pool] += pooled;
  egress_used_[egress_pool] += charge.size();
  used_ += charge.size();
  return Verdict::kAdmitted;
}

bool SharedBuffer::resumes(const Charge& charge) {
  Group& group = group_of(charge);
  const PortBufferPlan& port = plan_.ports[charge.ingress];
  if (group.headroom > port.headroom.xon) return false;
  if (resume_gap_ && !in_pool(group).is_zero() &&
      in_pool(group) + *resume_gap_ > limit(rules_[charge.group].pool, port.lossless_alpha)) {
    return false;
  }
  group.paused = false;
  --paused_groups_;
  return true;
}

}  // namespace rocelab
