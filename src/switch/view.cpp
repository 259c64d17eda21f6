#include "switch/view.h"

#include "switch/switch.h"

namespace rocelab {

const Node& SwitchView::node() const { return node_; }
const BufferPlan& SwitchView::plan() const { return node_.buffer_.plan(); }
Marking SwitchView::marking_of(PortId port, uint32_t traffic_class) const {
  return node_.marking_of(port, traffic_class);
}
PriorityMask SwitchView::overruled_classes(PortId port) const {
  return node_.watchdog_.overruled_classes(port);
}
Bytes SwitchView::queued_at(PortId port) const { return node_.egress_[port].queued; }
bool SwitchView::is_empty() const { return node_.buffer_.is_empty(); }
Bytes SwitchView::buffer_used() const { return node_.buffer_.used(); }
double SwitchView::queued_byte_seconds(Time now) const {
  double sum = 0;
  for (const Switch::Queue& queue : node_.queues_)
    sum += queue.history.byte_seconds(queue.bytes, now);
  return sum;
}
void SwitchView::for_each_queued(
    const std::function<void(PortId egress, const Packet&, const Charge&)>& visit) const {
  node_.for_each_queued(visit);
}
std::vector<Overload> SwitchView::overloads() const { return node_.monitor_.overloads(); }
std::vector<Feeder> SwitchView::feeders_of(PortId port, uint32_t traffic_class) const {
  FeederTally tally = node_.find_queue(port, traffic_class)->feeders;
  tally.list_usual(node_.usual_group_);
  return tally.all();
}

std::vector<QosCounters> SwitchView::qos_counters(PortId port, Time now) const {
  if (node_.received(port).frames + node_.wire(port).sent.frames == 0 &&
      std::ranges::count(node_.egress_[port].queues, Switch::Egress::kNoQueue) == kPriorities &&
      node_.details_[port] == nullptr)
    return {};
  std::vector<QosCounters> rows = all_counters(port, now);
  std::erase_if(rows, [](const QosCounters& row) {
    return row.group.received.frames + row.queue.sent.frames + row.queue.watchdog_discards +
                   row.pauses_received.frames + row.pauses_sent.frames ==
               0 &&
           row.queue_fill.peak.is_zero();
  });
  rows.shrink_to_fit();
  return rows;
}

std::vector<QosCounters> SwitchView::all_counters(PortId port, Time now) const {
  const Port& own = node_.ports()[port];
  std::vector<QosCounters> rows(kPriorities);
  FrameCount usual_in = node_.received(port) - own.events.pfc_received;
  for (uint8_t index = 0; index < kPriorities; ++index) {
    QosCounters& row = rows[index];
    row.index = index;
    if (const Switch::Detail* const counted = node_.details_[port].get()) {
      row.group = counted->groups[index];
      row.queue = counted->classes[index];
    }
    if (index != node_.usual_group_) usual_in = usual_in - row.group.received;
    row.queue.sent = node_.sent_by_class(port, index);
    row.group_fill = node_.buffer_.group_fill(port, index);
    row.lossless = node_.buffer_.plan().is_lossless(port, index);

    const Switch::Queue* const queue = node_.find_queue(port, index);
    row.queue_fill =
        node_.buffer_.queue_fill(port, index, queue == nullptr ? QueueAccount() : queue->account);
    if (node_.details_[port] != nullptr && !node_.details_[port]->cleared.empty()) {
      const auto& [group, queued] = node_.details_[port]->cleared[index];
      if (group.peak > row.group_fill.peak) row.group_fill = group;
      if (queued.peak > row.queue_fill.peak) row.queue_fill = queued;
    }
    const Marking marking = marking_of(port, index);
    // A relative curve has no fixed place.
    if (marking.ecn && !marking.relative) row.ecn = marking.curve;
    row.pauses_received = own.pause.tally(index, now);
    row.pauses_sent = own.asked_pause.tally(index, now);
  }
  rows[node_.usual_group_].group.received = usual_in;
  return rows;
}

BufferUsage SwitchView::group_usage(PortId port, uint32_t group) const {
  return node_.buffer_.group_usage(port, group);
}

BufferUsage SwitchView::queue_usage(PortId port, uint32_t traffic_class) const {
  const Switch::Queue* const queue = node_.find_queue(port, traffic_class);
  return queue == nullptr ? BufferUsage() : BufferUsage{queue->account.held, queue->account.peak};
}

BufferUsage SwitchView::pool_usage(uint32_t pool, bool is_ingress) const {
  BufferUsage usage = node_.buffer_.pool_usage(pool, is_ingress);
  for (const Switch::Queue& queue : node_.queues_) {
    if (is_ingress || queue.account.pool != pool) continue;
    usage.most = std::max(usage.most, queue.account.peak + queue.account.others_at_peak);
  }
  return usage;
}

Timeline SwitchView::depth_timeline(PortId port, uint32_t traffic_class, Time end) const {
  const Switch::Queue& queue = *node_.find_queue(port, traffic_class);
  return queue.history.timeline(queue.bytes, end);
}

DepthSummary SwitchView::busiest_queue(PortId port, Time start, Time end) const {
  DepthSummary busiest;
  for (uint32_t index = 0; index < kPriorities; ++index) {
    const Switch::Queue* const queue = node_.find_queue(port, index);
    if (queue == nullptr) continue;
    const DepthSummary summary = queue->history.summarize(queue->bytes, start, end);
    if (summary.is_busier_than(busiest)) busiest = summary;
  }
  return busiest;
}

HeadroomOverflow SwitchView::overflow_at(PortId port) const {
  return node_.details_[port] == nullptr ? HeadroomOverflow() : node_.details_[port]->overflow;
}

std::optional<PortId> SwitchView::cause_of_pauses(PortId port) const {
  if (node_.details_[port] == nullptr || node_.details_[port]->blame.empty()) return std::nullopt;
  const auto& blame = node_.details_[port]->blame;
  return std::ranges::max_element(blame, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace rocelab
