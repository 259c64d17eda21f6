// A node's ports, as a leap in time sees them.
#include "link/node.h"

namespace rocelab {
namespace {

void walk_pauses(StateWalk& walk, PauseState& pauses, StatePart part) {
  if (!pauses.has_history()) return;
  walk.enter(part);
  pauses.walk(walk);
}

}  // namespace

void PauseState::walk(StateWalk& walk) {
  if (stopped_ != 0) walk.inexact();
  walk.instant(history_->since);
  walk.trouble(history_->total);
  for (Priority& priority : history_->priorities) {
    for (Time* const time :
         {&priority.since, &priority.until, &priority.last_frame, &priority.tally.last})
      walk.instant(*time);
    walk.trouble(priority.tally.frames, priority.tally.time);
  }
}

void Node::walk_ports(StateWalk& walk) {
  using enum StatePart::Owner;
  for (PortId id = 0; id < port_count_; ++id) {
    Wire& wire = wires_[id];
    Port& port = ports_[id];
    if (wire.sent.frames + received_[id].frames == 0) continue;
    PortEvents& events = port.events;
    walk.enter({kPortOut, 0, id_, id});
    walk.instant(wire.busy_until);
    walk.same(port.random);
    walk.total(wire.sent.frames, wire.sent.bytes, received_[id].frames, received_[id].bytes);
    if (wire.tapped) walk.refuse("a capture needs every packet");
    if (shard_.observers.pauses != nullptr && port.pause.has_history())
      walk.refuse("the log of pauses needs every packet");
    walk_pauses(walk, port.pause, {kPortOut, 1, id_, id});
    walk_pauses(walk, port.asked_pause, {kPortIn, 1, id_, id});
    if (events.lost_on_link.frames + events.ecn_marks + events.appended.count() != 0) {
      walk.enter({kPortOut, 2, id_, id});
      walk.trouble(events.lost_on_link.frames, events.lost_on_link.bytes, events.too_long,
                   events.corrupted, events.lost_while_down, events.ecn_marks);
      walk.total(events.appended);
    }
    if (events.pfc_received.frames != 0) {
      walk.enter({kPortOut, 3, id_, id});
      walk.trouble(events.pfc_received.frames, events.pfc_received.bytes, events.pauses_received);
    }
    if (events.pfc_sent.frames + events.buffer_drops.frames + events.no_route_drops.frames == 0)
      continue;
    walk.enter({kPortIn, 2, id_, id});
    for (FrameCount* const count : {&events.pfc_sent, &events.buffer_drops, &events.no_route_drops})
      walk.trouble(count->frames, count->bytes);
    walk.trouble(events.pauses_sent, events.lost_in_dead_switch);
  }
}

void Node::count_skipped(PortId port, bool is_sent, uint8_t /*tos*/, FrameCount skipped) {
  FrameCount& count = is_sent ? wires_[port].sent : received_[port];
  count.frames += skipped.frames;
  count.bytes += skipped.bytes;
}

}  // namespace rocelab
