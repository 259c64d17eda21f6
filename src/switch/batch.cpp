#include "switch/batch.h"

#include <utility>

namespace rocelab {
namespace {

constexpr int kEventIngressShift = 16;
constexpr int kEventOutShift = 24;
constexpr int kEventTimeShift = 33;
constexpr uint64_t kEventLeaves = uint64_t{1} << 32U;
constexpr uint64_t kNoEvent = ~uint64_t{0};
constexpr Duration kLongestBatch = Duration::from_ps(int64_t{1} << (63 - kEventTimeShift));
static_assert(Switch::kMostBatchedPorts <= 256);

uint64_t event_after(Duration time) { return static_cast<uint64_t>(time.ps()) << kEventTimeShift; }
uint64_t event_about(PortId ingress, PortId out, const Packet& packet) {
  return out << kEventOutShift | ingress << kEventIngressShift | packet.frame_bytes;
}

struct BatchEvent {
  explicit BatchEvent(uint64_t event)
      : time(Duration::from_ps(static_cast<int64_t>(event >> kEventTimeShift))),
        out(static_cast<uint32_t>(event) >> kEventOutShift),
        ingress(static_cast<uint8_t>(event >> kEventIngressShift)),
        size(Bytes::from(static_cast<uint16_t>(event))) {}

  Duration time;
  PortId out;
  PortId ingress;
  Bytes size;
};

}  // namespace

bool Batch::run(Switch& node, Span span, const Switch::Arrivals& arrivals) {
  node_ = &node;
  span_ = span;
  if (span.end - span.start > kLongestBatch ||
      !node.buffer_.stays_calm_with(node.usual_group_, arrivals.size,
                                    std::ssize(arrivals.letters)) ||
      !open_lanes() || (!arrivals.are_all_usual && !close_lanes_of_others(arrivals)))
    return false;

  join_count_ = leave_count_ = hop_count_ = 0;
  others_.clear();
  for (PortId out = 0; out < lanes_.size(); ++out)
    if (lanes_[out].queue != nullptr && !lanes_[out].queue->frames.empty()) send_backlog(out);
  make_room(arrivals.letters.size());
  arrivals.collect_hops || hop_count_ > 0 ? send_arrivals<true>(arrivals)
                                          : send_arrivals<false>(arrivals);
  node.recent_waits_ += static_cast<uint32_t>(join_count_);
  if (hop_count_ > 0) place_depths();

  joins_[join_count_] = kNoEvent;
  next_join_ = joins_.data();
  next_leave_ =
      sorter_.sort({leaves_.data(), leave_count_}, event_after(span.end - span.start)).data();
  run_others(arrivals);
  account_before(kNoEvent);
  add_telemetry();
  close_lanes();
  return true;
}

// Returns false if a pause or the watchdog may act in this span.
bool Batch::open_lanes() {
  Switch& node = *node_;
  const uint8_t usual = node.usual_class_;
  if (node.agenda().has_any_before(node.pause_slot(0), node.timer_slot(), span_.end)) return false;
  egress_pool_ = node.qos_of(0).classes[usual].quota.pool;
  lanes_.assign(node.port_count(), {});
  for (PortId out = 0; out < lanes_.size(); ++out) {
    const Switch::Egress& egress = node.egress_[out];
    if (egress.to_announce != 0) return false;
    if ((without(egress.waiting, bit(usual)) | egress.stopped | egress.policed) != 0 ||
        egress.queues[usual] == Switch::Egress::kNoQueue || !egress.scheduler.rests_on(usual) ||
        node.wire(out).inspects_above != UINT16_MAX)
      continue;
    Switch::Queue& queue = node.queue_at(out, usual);
    if (queue.account.pool != egress_pool_) continue;
    lanes_[out] = {&queue, node.notes_feeders_ ? queue.feeders.usual(node.port_count()) : nullptr,
                   node.wire(out).peer->count()};
    queue.history.prefetch_ends();
  }
  return true;
}

// Returns false if some frame's port is not yet known.
bool Batch::close_lanes_of_others(const Switch::Arrivals& arrivals) {
  using enum ForwardingDecision::Kind;
  for (const ForwardingDecision& decision : std::span(arrivals.decisions, arrivals.letters.size())) {
    if (decision.treatment() == node_->usual_treatment_) [[likely]]
      continue;
    if (decision.kind != kPlain && decision.kind != kAltered) return false;
    lanes_[decision.out].queue = nullptr;
  }
  return true;
}

inline void Batch::make_room(size_t frames) {
  // So far there are no more hops than frames that leave.
  if (leave_count_ + frames < leaves_.size()) [[likely]]
    return;
  leaves_.resize(2 * (leave_count_ + frames));
  joins_.resize(leaves_.size());
  hops_.resize(leaves_.size());
}

void Batch::send_backlog(PortId out) {
  Lane& lane = lanes_[out];
  Ring<Switch::Queued>& frames = lane.queue->frames;
  Wire& wire = node_->wire_at(out);
  const Span span = span_;
  for (Time start = std::max(wire.busy_until, span.start); start < span.end && !frames.empty();
       start = wire.busy_until, frames.pop()) {
    make_room(1);
    const auto& [packet, charge] = frames.front();
    ++lane.leaving;
    if (packet.has(Packet::kCollectsHops))
      hops_[hop_count_++] = {start, wire.bytes_on_wire(), packet.record, lane.leaving, out};
    leaves_[leave_count_++] =
        event_after(start - span.start) | kEventLeaves | event_about(charge.ingress, out, packet);
    Switch::send_plainly(wire, packet, start);
  }
  frames.rewind_if_empty();
}

// Each frame is written into the lists, and only one that belongs there moves their ends on.
template <bool kCollectsHops>
[[gnu::noinline]] void Batch::send_arrivals(const Switch::Arrivals& arrivals) {
  const Span span = span_;
  Wire* const wires = &node_->wire_at(0);
  Lane* const lanes = lanes_.data();
  const ForwardingDecision* decision = arrivals.decisions;
  Event* join = joins_.data();
  Event* leave = leaves_.data() + leave_count_;
  Hop* hop = hops_.data() + hop_count_;
  for (const Letter& letter : arrivals.letters) {
    const PortId out = decision++->out;
    Lane& lane = lanes[out];
    if (lane.queue == nullptr) [[unlikely]] {
      others_.push_back({static_cast<size_t>(&letter - arrivals.letters.data()),
                         static_cast<size_t>(join - joins_.data())});
      continue;
    }
    const auto& packet = letter.as<Packet>();
    const Time now = letter.time(span.start);
    const Event about = event_about(letter.inlet(), out, packet);
    *join = event_after(now - span.start) | about;
    Wire& wire = wires[out];
    if (wire.busy_until >= span.end) [[unlikely]] {
      Switch::Queued& kept = lane.queue->frames.add();
      kept.packet = packet;
      kept.charge = node_->buffer_.charge_for(letter.inlet(), node_->usual_group_,
                                              node_->usual_class_, packet.size());
      ++join;
      continue;
    }
    const Time start = later_of(now, wire.busy_until);
    const uint32_t waits = start > now ? 1 : 0;
    *leave = event_after(start - span.start) | kEventLeaves | about;
    join += waits;
    leave += waits;
    if constexpr (kCollectsHops) {
      lane.leaving += waits;
      *hop = {start, wire.bytes_on_wire(), packet.record, lane.leaving * waits, out};
      hop += packet.has(Packet::kCollectsHops) ? 1 : 0;
    }
    Switch::send_plainly(wire, packet, start);
  }
  join_count_ = static_cast<size_t>(join - joins_.data());
  leave_count_ = static_cast<size_t>(leave - leaves_.data());
  hop_count_ = static_cast<size_t>(hop - hops_.data());
}

// Each lane's depths come after a zero, and before a place that takes what is never read.
void Batch::place_depths() {
  depths_.resize(std::max(depths_.size(), leave_count_ + 2 * lanes_.size()));
  uint32_t place = 0;
  for (Lane& lane : lanes_) {
    depths_[place] = {};
    lane.first_depth = place;
    lane.next_depth = place + 1;
    place += lane.leaving + 2;
  }
  for (const Hop& hop : std::span(hops_).first(hop_count_))
    __builtin_prefetch(&node_->shard().records.at(hop.record), 1);
}

void Batch::run_others(const Switch::Arrivals& arrivals) {
  Switch& node = *node_;
  Agenda& agenda = node.agenda();
  const auto depart_before = [&](Time until) {
    for (auto event = agenda.first(); event.time < until; event = agenda.first()) {
      if (const Switch::Queue* const queue = lanes_[event.slot].queue) {
        agenda.set(event.slot,
                   queue->frames.empty() ? Time::never() : node.wire(event.slot).busy_until);
        continue;
      }
      account_before(event_after(event.time - span_.start) | kEventLeaves |
                     event.slot << kEventOutShift);
      node.depart_at_once(event.slot, event.time);
    }
  };
  for (const auto [index, joins_before] : others_) {
    const Letter& letter = arrivals.letters[index];
    const Time now = letter.time(span_.start);
    depart_before(now);
    const Event hidden = std::exchange(joins_[joins_before], kNoEvent);
    account_before(event_after(now - span_.start) | kEventLeaves);
    joins_[joins_before] = hidden;
    const size_t room = node.queues_.capacity();
    node.take_alone(letter, arrivals.decisions[index], now);
    // A new queue may have made the others move.
    for (PortId out = 0; node.queues_.capacity() != room && out < lanes_.size(); ++out)
      if (lanes_[out].queue != nullptr) lanes_[out].queue = &node.queue_at(out, node.usual_class_);
  }
  depart_before(span_.end);
}

void Batch::account_before(Event limit) {
  if (std::min(*next_join_, *next_leave_) >= limit) return;
  if (node_->notes_feeders_)
    return hop_count_ > 0 ? account<true, true>(limit) : account<false, true>(limit);
  hop_count_ > 0 ? account<true, false>(limit) : account<false, false>(limit);
}

template <bool kCollectsHops, bool kNotesFeeders>
[[gnu::noinline]] void Batch::account(Event limit) {
  SharedBuffer::CalmAccounts accounts(node_->buffer_, node_->usual_group_, egress_pool_);
  const Cells cells = node_->buffer_.cells();
  const Time start = span_.start;
  Lane* const lanes = lanes_.data();
  const Event* join = next_join_;
  const Event* leave = next_leave_;
  for (Event next = std::min(*join, *leave); next < limit; next = std::min(*join, *leave)) {
    const int64_t leaves = *leave < *join ? 1 : 0;
    leave += leaves;
    join += 1 - leaves;
    const BatchEvent event(next);
    Lane& lane = lanes[event.out];
    Switch::Queue& queue = *lane.queue;
    const int64_t sign = 1 - 2 * leaves;
    const Bytes charge = cells.holding(event.size) * sign;
    const Bytes depth = queue.bytes;
    queue.bytes += event.size * sign;
    if constexpr (kCollectsHops) {
      depths_[lane.next_depth] = queue.bytes;
      lane.next_depth += static_cast<uint32_t>(leaves);
    }
    if constexpr (kNotesFeeders)
      lane.feeders[event.ingress] += std::max(charge, Bytes()) * int64_t{!depth.is_zero()};
    queue.history.record(depth, start + event.time);
    accounts.change(event.ingress, charge, queue.account);
    if (queue.account.held > queue.may_mark_above && (next & kEventLeaves) != 0) [[unlikely]] {
      accounts.write_back();
      consider_marking(next);
    }
  }
  accounts.write_back();
  next_join_ = join;
  next_leave_ = leave;
}

// The frame is already in the post, where nobody looks until the turn is over.
[[gnu::noinline]] void Batch::consider_marking(Event leaving) {
  Switch& node = *node_;
  const BatchEvent event(leaving);
  const Time now = span_.start + event.time;
  const Charge charge =
      node.buffer_.charge_for(event.ingress, node.usual_group_, node.usual_class_, event.size);
  if (!node.draws_mark(event.out, charge)) return;
  const Wire& wire = node.wire(event.out);
  const Stamp stamp =
      stamp_of(now + wire.clock.time_for(event.size) + wire.flight_time, wire.peer_inlet);
  uint32_t& place = lanes_[event.out].unmarked;
  while (wire.peer->posted(place).stamp != stamp) ++place;
  Letter& letter = wire.peer->posted(place);
  auto packet = letter.as<Packet>();
  node.mark(event.out, packet, charge.traffic_class, now);
  letter.fill(packet);
}

void Batch::add_telemetry() {
  for (const Hop& hop : std::span(hops_).first(hop_count_)) {
    node_->add_hop(node_->shard().records.at(hop.record).telemetry, hop.out, hop.sent,
                   depths_[lanes_[hop.out].first_depth + hop.rank], hop.time);
  }
}

void Batch::close_lanes() {
  Switch& node = *node_;
  for (PortId out = 0; out < lanes_.size(); ++out) {
    const Switch::Queue* const queue = lanes_[out].queue;
    if (queue == nullptr) continue;
    Switch::Egress& egress = node.egress_[out];
    const bool was_on_agenda = egress.on_agenda;
    egress.queued = queue->bytes;
    egress.on_agenda = !queue->frames.empty();
    egress.waiting = egress.on_agenda ? bit(node.usual_class_) : 0;
    if (egress.on_agenda || was_on_agenda) {
      node.agenda().set_if_new(Node::departure_slot(out),
                               egress.on_agenda ? node.wire(out).busy_until : Time::never());
    }
  }
}

}  // namespace rocelab
