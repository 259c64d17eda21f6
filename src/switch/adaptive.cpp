// Adaptive routing: each packet leaves by the equal-cost port where it would wait least.
//
// The real chip grades its queues coarsely and its thresholds are not public. This one sees them
// exactly, and knows nothing of congestion farther on.
#include "switch/switch.h"

namespace rocelab {

// The vendor promises nothing for a route with ports of both kinds. Here it is hashed.
bool Switch::adapts_among(std::span<const PortId> choices) const {
  const auto is_adaptive = [&](PortId port) { return egress_[port].is_adaptive; };
  return choices.size() > 1 && (is_all_adaptive_ || std::ranges::all_of(choices, is_adaptive));
}

PortId Switch::least_loaded(std::span<const PortId> choices, uint32_t priority, Time now) {
  const size_t first = random_.below(choices.size());
  PortId best = choices[first];
  Duration least = Duration::max();
  for (size_t turn = 0; turn < choices.size() && !least.is_zero(); ++turn) {
    const size_t index = first + turn;
    const PortId out = choices[index < choices.size() ? index : index - choices.size()];
    const Egress& egress = egress_[out];
    const Duration wait =
        later_of(wire(out).busy_until, now) - now + time_to_send(egress.queued, rates_[out]) +
        1_s * int64_t{has_bit(egress.stopped, egress.class_of_priority[priority])};
    best = opaque(wait < least ? out : best);
    least = Duration::from_ps(opaque(std::min(least.ps(), wait.ps())));
  }
  return best;
}

}  // namespace rocelab
