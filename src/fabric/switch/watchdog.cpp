// The PFC watchdog. Once a queue has been held by one pause through enough polls, its pauses are
// ignored and what comes for it is dropped, until the peer has sent none for a while.
//
// Polls fall on multiples of the interval, but only while some watched priority is paused.
#include "fabric/switch/switch.h"

namespace rocelab {
namespace {

Time poll_after(Time now, Duration interval) {
  return Time(interval * (now.since_zero() / interval + 1));
}

}  // namespace

void Switch::arm_watchdog(PortId port, Time now) {
  const Watchdog& watchdog = qos_of(port).watchdog;
  if ((port_at(port).pause.stopped() & watchdog.priorities) == 0) return;
  next_poll_ = std::min(next_poll_, poll_after(now, watchdog.poll));
  agenda().set(timer_slot(), next_poll_);
}

void Switch::on_watchdog_poll(Time now) {
  if (next_poll_ <= now) {
    next_poll_ = Time::never();
    for (PortId port = 0; port < port_count(); ++port) {
      if (!poll(port, now)) continue;
      next_poll_ = std::min(next_poll_, poll_after(now, qos_of(port).watchdog.poll));
    }
  }
  agenda().set(timer_slot(), next_poll_);
}

bool Switch::poll(PortId port, Time now) {
  const PortQos& qos = qos_of(port);
  const Watchdog& watchdog = qos.watchdog;
  const PauseState& pause = port_at(port).pause;
  if (details_[port] == nullptr || watchdog.priorities == 0) return false;
  Detail& state = *details_[port];
  const PriorityMask before = state.ignored;
  const bool is_its_turn = (now.since_zero() % watchdog.poll).is_zero();
  for (uint32_t priority = 0; is_its_turn && priority < kPriorities; ++priority) {
    const uint32_t traffic_class = qos.class_of_priority[priority];
    if (has_bit(before, priority)) {
      const Duration quiet = now - pause.last_frame(priority);
      if (quiet >= watchdog.poll * watchdog.polls_to_restore) {
        state.ignored = without(state.ignored, bit(priority));
      }
    } else if (has_bit(watchdog.priorities & pause.stopped(), priority) &&
               has_bit(egress_[port].waiting, traffic_class) &&
               now - pause.stopped_since(priority) >= watchdog.poll * watchdog.polls_to_act) {
      state.ignored |= bit(priority);
      ++state.classes[traffic_class].deadlocks;
    }
  }
  if (state.ignored != before) {
    egress_[port].policed = policed_classes(port);
    on_pause_change(port, now);
  }
  return (state.ignored | (watchdog.priorities & pause.stopped())) != 0;
}

PriorityMask Switch::overruled_classes(PortId port) const {
  if (details_[port] == nullptr) return 0;
  return PortQos::images(qos_of(port).class_of_priority, details_[port]->ignored);
}

bool Switch::has_plans() const {
  for (PortId port = 0; port < port_count(); ++port) {
    const Egress& egress = egress_[port];
    const PriorityMask watched =
        PortQos::images(egress.class_of_priority, qos_of(port).watchdog.priorities);
    if ((held_classes(port) & watched) != 0 || without(egress.waiting, egress.stopped) != 0) {
      return true;
    }
  }
  return false;
}

}  // namespace rocelab
