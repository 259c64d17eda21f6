#include "fabric/switch/ecn.h"
#include "fabric/switch/switch.h"

namespace rocelab {

Switch::Detail& Switch::detail(PortId port) {
  if (details_[port] == nullptr) details_[port] = std::make_unique<Detail>();
  return *details_[port];
}

std::vector<QosCounters> Switch::qos_counters(PortId port, Time now) const {
  const Port& wire = ports()[port];
  std::vector<QosCounters> rows(kPriorities);
  FrameCount usual_in = wire.received - wire.events.pfc_received;
  FrameCount usual_out = wire.sent - wire.events.pfc_sent;
  for (uint8_t index = 0; index < kPriorities; ++index) {
    QosCounters& row = rows[index];
    row.index = index;
    if (const Detail* const counted = details_[port].get()) {
      row.group = counted->groups[index];
      row.queue = counted->classes[index];
    }
    usual_in = usual_in - row.group.received;
    usual_out = usual_out - row.queue.sent;
    row.group_fill = buffer_.group_fill(port, index);
    row.lossless = buffer_.plan().is_lossless(port, index);

    const Queue* const queue = egress_[port].queues[index].get();
    row.queue_fill =
        buffer_.queue_fill(port, index, queue == nullptr ? QueueAccount() : queue->account);
    const Marking marking = marking_of(port, index);
    // A relative curve has no fixed place.
    if (marking.ecn && !marking.relative) row.ecn = marking.curve;
    row.pauses_received = wire.pause.tally(index, now);
    row.pauses_sent = wire.asked_pause.tally(index, now);
  }
  rows[usual_group_].group.received = usual_in;
  rows[usual_class_].queue.sent = usual_out;
  std::erase_if(rows, [](const QosCounters& row) {
    return row.group.received.frames + row.queue.sent.frames + row.queue.watchdog_discards +
                   row.pauses_received.frames + row.pauses_sent.frames ==
               0 &&
           row.queue_fill.peak.is_zero();
  });
  rows.shrink_to_fit();
  return rows;
}

Timeline Switch::depth_timeline(PortId port, uint32_t traffic_class, Time end) const {
  const Queue& queue = *egress_[port].queues[traffic_class];
  return queue.history.timeline(queue.bytes, end);
}

DepthSummary Switch::busiest_queue(PortId port, Time start, Time end) const {
  DepthSummary busiest;
  for (const auto& queue : egress_[port].queues) {
    if (queue == nullptr) continue;
    const DepthSummary summary = queue->history.summarize(queue->bytes, start, end);
    if (summary.is_busier_than(busiest)) busiest = summary;
  }
  return busiest;
}

}  // namespace rocelab
