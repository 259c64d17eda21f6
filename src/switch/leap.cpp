// A switch, as a leap in time sees it. Its queued frames are the caller's to compare.
#include "switch/switch.h"

namespace rocelab {

void Switch::walk(StateWalk& walk) {
  walk_ports(walk);
  walk.enter({StatePart::Owner::kOther, 0, id()});
  walk.same(random_, buffer_.random());
  walk.deadline(watchdog_.next_poll());
  if (buffer_.is_pausing() || buffer_.used() >= QueueWatch::kDeep || monitor_.is_watching())
    walk.inexact();
  for (PortId port = 0; port < port_count(); ++port) {
    const Egress& egress = egress_[port];
    walk.same(egress.scheduler, egress.to_announce);
    for (uint8_t index = 0; index < kPriorities; ++index) {
      if (egress.queues[index] == Egress::kNoQueue) continue;
      Queue& queue = queue_at(port, index);
      walk.enter({StatePart::Owner::kPortOut, static_cast<uint8_t>(16 + index), id(), port});
      queue.history.walk(walk);
      // Their order changes as more are found.
      queue.feeders.list_usual(usual_group_);
      for (Feeder& feeder : queue.feeders.all()) {
        walk.enter({StatePart::Owner::kOther, static_cast<uint8_t>(1 + index * 8 + feeder.group),
                    id(), port * port_count() + feeder.port});
        walk.total(feeder.brought);
      }
    }
    if (details_[port] != nullptr) walk_detail(walk, port);
  }
}

void Switch::walk_detail(StateWalk& walk, PortId port) {
  Detail& state = *details_[port];
  walk.enter({StatePart::Owner::kPortIn, 4, id(), port});
  walk.instant(state.pauses.refresh_at);
  walk.trouble(state.overflow.frames);
  for (GroupCounters& group : state.groups) {
    walk.total(group.received.frames, group.received.bytes);
    walk.trouble(group.headroom_discards, group.shared_buffer_discards);
  }
  walk.enter({StatePart::Owner::kPortOut, 4, id(), port});
  for (ClassCounters& each : state.classes) {
    walk.total(each.sent.frames, each.sent.bytes);
    walk.trouble(each.buffer_discards, each.red_discards, each.watchdog_discards, each.ecn_marks);
  }
  for (const Bytes deficit : state.deficits) walk.same(deficit);
  if (state.shaper) state.shaper->walk(walk);
}

void Switch::after_leap(Time now) {
  agenda().set(timer_slot(), watchdog_.next_poll());
  monitor_.look_after_leap(now);
}

void Switch::count_skipped(PortId port, bool is_sent, uint8_t tos, FrameCount skipped) {
  Node::count_skipped(port, is_sent, tos, skipped);
  const Classified classified = classifiers_[classifier_of_port_[port]][dscp_of(tos)];
  const uint8_t traffic_class = egress_[port].class_of_priority[classified.priority];
  if (is_sent ? traffic_class == usual_class_ : classified.group == usual_group_) return;
  FrameCount& count = is_sent ? detail(port).classes[traffic_class].sent
                              : detail(port).groups[classified.group].received;
  count.frames += skipped.frames;
  count.bytes += skipped.bytes;
}

// The leap counts as one long period, as overloaded as the stretch was before it.
void QueueMonitor::look_after_leap(Time now) {
  for (auto& [queue, watch] : watches_) {
    if (!watch.is_open()) continue;
    watch.go_on_until(now);
    watch.look(read_queue(queue.first, queue.second, now));
  }
  next_look_ = now + QueueWatch::kPeriod - 1_ps;
  next_look_ = next_look_ - next_look_.since_zero() % QueueWatch::kPeriod;
}

bool QueueMonitor::is_watching() const {
  return std::ranges::any_of(watches_, [](const auto& entry) { return entry.second.is_open(); });
}

}  // namespace rocelab
