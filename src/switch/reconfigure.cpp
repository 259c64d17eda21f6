// A new configuration, taken while frames wait. They stay in their queues, and leave the accounts
// that they were charged to.
#include "switch/switch.h"
#include "switch/view.h"

namespace rocelab {

void Switch::reconfigure(Time now) {
  // What was not counted one by one must be written down before that changes.
  for (PortId port = 0; port < port_count(); ++port) {
    const std::vector<QosCounters> rows = SwitchView(*this).all_counters(port, now);
    detail(port).groups[usual_group_].received = rows[usual_group_].group.received;
    detail(port).classes[usual_class_].sent = rows[usual_class_].queue.sent;
  }
  for (Queue& queue : queues_) queue.feeders.list_usual(usual_group_);
  buffer_.replan(plan_buffer(shard().scenario, id()));
  program_ports();
  forwarding_cache_.clear();
  sprayed_cache_.reset();
  for (PortId port = 0; port < port_count(); ++port) {
    for (uint32_t index = 0; index < kPriorities; ++index)
      if (find_queue(port, index) != nullptr) program_queue(port, index);
    review_pauses(port);
    obey_only_configured_pauses(port, now);
  }
}

void Switch::review_pauses(PortId port) {
  const PortQos& qos = qos_of(port);
  PriorityMask stopping = 0;
  for (uint32_t priority = 0; priority < kPriorities; ++priority)
    if (buffer_.excess(port, qos.group_of_priority[priority])) stopping |= bit(priority);
  stopping &= qos.pausing.lossless;
  Detail& state = detail(port);
  egress_[port].to_announce |= static_cast<PriorityMask>(stopping ^ state.pauses.stopping);
  state.pauses.stopping = stopping;
  state.ignored &= qos.watchdog.priorities;
  egress_[port].policed = policed_classes(port);
}

// The fills that the run reports stay those of the whole run.
void Switch::clear_watermarks(PortId port) {
  std::vector<std::pair<Fill, Fill>> fills;
  for (const QosCounters& row : SwitchView(*this).all_counters(port, Time()))
    fills.emplace_back(row.group_fill, row.queue_fill);
  detail(port).cleared = std::move(fills);
  buffer_.clear_watermarks(port);
  for (uint32_t index = 0; index < kPriorities; ++index) {
    if (find_queue(port, index) == nullptr) continue;
    QueueAccount& account = queue_at(port, index).account;
    account.peak = account.held;
    account.others_at_peak = {};
  }
}

}  // namespace rocelab
