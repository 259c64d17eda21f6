#include "switch/batch.h"

#include <utility>

#include "switch/switch.h"

namespace rocelab {
namespace {

constexpr int kEventIngressShift = SizeTables::kSizeBits + 1;
constexpr int kEventOutShift = kEventIngressShift + 8;
// So a stamp, shifted, gives both the time and the ingress port.
constexpr int kEventTimeShift = kEventIngressShift + kInletBits;
constexpr uint64_t kAfterArrivals = uint64_t{1} << (kEventOutShift + 8);
// It is said again above the size, which makes that an index of the table of changes.
constexpr uint64_t kEventLeaves = kAfterArrivals | SizeTables::kSizes;
constexpr uint64_t kNoEvent = ~uint64_t{0};
constexpr Duration kLongestBatch = Duration::from_ps(int64_t{1} << (63 - kEventTimeShift));
constexpr uint64_t kOneFrame = uint64_t{1} << 32U;
static_assert(Switch::kMostBatchedPorts <= 256);

uint64_t event_after(Duration time) { return static_cast<uint64_t>(time.ps()) << kEventTimeShift; }
Duration time_of_event(uint64_t event) {
  return Duration::from_ps(static_cast<int64_t>(event >> kEventTimeShift));
}
PortId egress_of_event(uint64_t event) { return static_cast<uint8_t>(event >> kEventOutShift); }
PortId ingress_of_event(uint64_t event) {
  return static_cast<uint8_t>(event >> kEventIngressShift);
}

FrameCount frames_counted(uint64_t count) {
  return {static_cast<int64_t>(count / kOneFrame), Bytes::from(static_cast<uint32_t>(count))};
}

}  // namespace

[[gnu::always_inline]] inline void Batch::Lane::send(const Packet& packet, Duration start) {
  const Duration end = free_at = start + Duration::from_ps(times[packet.frame_bytes]);
  sent += kOneFrame + packet.frame_bytes;
  peer->post_quietly(stamp + stamp_of(Time(end)), packet);
}

bool Batch::run(Switch& node, Span span, const SwitchArrivals& arrivals) {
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
  update_wires();
  if (hop_count_ > 0) place_depths();

  changes_ = tables_.changes_in(node.buffer_.cells());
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
  lanes_.resize(node.port_count());
  for (PortId out = 0; out < lanes_.size(); ++out) {
    const Switch::Egress& egress = node.egress_[out];
    if (egress.to_announce != 0) return false;
    const Wire& wire = node.wire(out);
    const bool is_plain =
        (without(egress.waiting, bit(usual)) | egress.stopped | egress.policed) == 0 &&
        egress.queues[usual] != Switch::Egress::kNoQueue && egress.scheduler.rests_on(usual) &&
        wire.inspects_above == UINT16_MAX;
    EgressQueue* const queue = is_plain ? &node.queue_at(out, usual) : nullptr;
    const uint32_t* const times = is_plain ? tables_.times_on(wire.clock) : nullptr;
    if (times == nullptr || queue->account.pool != egress_pool_) {
      lanes_[out] = {};
      continue;
    }
    queue->history.prefetch_ends();
    lanes_[out] = {
        .free_at = std::max(wire.busy_until - span_.start, Duration()),
        .times = times,
        .peer = wire.peer,
        .stamp = stamp_of(span_.start + wire.flight_time, wire.peer_inlet),
        .queue = queue,
        .feeders = node.notes_feeders_ ? queue->feeders.usual(node.port_count()) : nullptr,
        .unmarked = wire.peer->posted().size(),
        .sent_before = wire.bytes_on_wire()};
    queue->history.prefetch(queue->bytes);
    if (node.notes_feeders_) fetch_soon(lanes_[out].feeders, sizeof(Bytes) * lanes_.size());
  }
  return true;
}

// Returns false if some frame's port is not yet known.
bool Batch::close_lanes_of_others(const SwitchArrivals& arrivals) {
  using enum ForwardingDecision::Kind;
  for (const ForwardingDecision& decision :
       std::span(arrivals.decisions, arrivals.letters.size())) {
    if (decision.treatment() == node_->usual_treatment_) [[likely]]
      continue;
    if (decision.kind != kPlain && decision.kind != kAltered) return false;
    lanes_[decision.out] = {};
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
  Ring<QueuedFrame>& frames = lane.queue->frames;
  const Duration length = span_.end - span_.start;
  for (; lane.free_at < length && !frames.empty(); frames.pop()) {
    make_room(1);
    const auto& [packet, charge] = frames.front();
    const Event leaves = event_after(lane.free_at) | kEventLeaves | out << kEventOutShift |
                         charge.ingress << kEventIngressShift | packet.frame_bytes;
    leaves_[leave_count_++] = leaves;
    ++lane.leaving;
    if (packet.has(Packet::kCollectsHops))
      hops_[hop_count_++] = {leaves, lane.sent, packet.record, lane.leaving};
    lane.send(packet, lane.free_at);
  }
  frames.rewind_if_empty();
}

// Each frame is written into the lists, and only one that belongs there moves their ends on.
template <bool kCollectsHops>
[[gnu::noinline]] void Batch::send_arrivals(const SwitchArrivals& arrivals) {
  const Stamp origin = stamp_of(span_.start);
  const Duration length = span_.end - span_.start;
  Lane* const lanes = lanes_.data();
  const ForwardingDecision* decision = arrivals.decisions;
  Event* join = joins_.data();
  Event* leave = leaves_.data() + leave_count_;
  Hop* hop = hops_.data() + hop_count_;
  for (const Letter& letter : arrivals.letters) {
    const PortId out = decision++->out;
    Lane& lane = lanes[out];
    const auto& packet = letter.as<Packet>();
    const Event joins =
        (letter.stamp - origin) << kEventIngressShift | out << kEventOutShift | packet.frame_bytes;
    const Duration free_at = lane.free_at;
    *join = joins;
    if (free_at >= length) [[unlikely]] {
      if (lane.queue != nullptr) [[likely]] {
        keep(letter, out);
        ++join;
      } else {
        others_.push_back({static_cast<size_t>(&letter - arrivals.letters.data()),
                           static_cast<size_t>(join - joins_.data())});
      }
      continue;
    }
    const Duration now = time_of_event(joins);
    const Duration wait = Duration::from_ps(opaque(std::max<int64_t>((free_at - now).ps(), 0)));
    const uint32_t waits = wait.is_zero() ? 0 : 1;
    const Event leaves = *leave = joins + event_after(wait) + kEventLeaves;
    join += waits;
    leave += waits;
    if constexpr (kCollectsHops) {
      lane.leaving += waits;
      *hop = {leaves, lane.sent, packet.record, lane.leaving * waits};
      hop += packet.has(Packet::kCollectsHops) ? 1 : 0;
    }
    lane.send(packet, now + wait);
  }
  join_count_ = static_cast<size_t>(join - joins_.data());
  leave_count_ = static_cast<size_t>(leave - leaves_.data());
  hop_count_ = static_cast<size_t>(hop - hops_.data());
}

inline void Batch::keep(const Letter& letter, PortId out) {
  QueuedFrame& kept = lanes_[out].queue->frames.add();
  kept.packet = letter.as<Packet>();
  kept.charge = node_->buffer_.charge_for(letter.inlet(), node_->usual_group_, node_->usual_class_,
                                          letter.as<Packet>().size());
}

void Batch::update_wires() {
  for (PortId out = 0; out < lanes_.size(); ++out) {
    Lane& lane = lanes_[out];
    if (lane.sent == 0) continue;
    Wire& wire = node_->wire_at(out);
    const FrameCount sent = frames_counted(lane.sent);
    wire.busy_until = span_.start + lane.free_at;
    wire.sent.frames += sent.frames;
    wire.sent.bytes += sent.bytes;
    const std::span<const Letter> posted = lane.peer->posted();
    while (posted[lane.unmarked].inlet() != wire.peer_inlet) ++lane.unmarked;
    lane.peer->expect(posted[lane.unmarked].time(span_.start));
  }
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

void Batch::run_others(const SwitchArrivals& arrivals) {
  Switch& node = *node_;
  Agenda& agenda = node.agenda();
  const auto depart_before = [&](Time until) {
    for (auto event = agenda.first(); event.time < until; event = agenda.first()) {
      if (const EgressQueue* const queue = lanes_[event.slot].queue) {
        agenda.set(event.slot,
                   queue->frames.empty() ? Time::never() : node.wire(event.slot).busy_until);
        continue;
      }
      account_before(event_after(event.time - span_.start) | kAfterArrivals |
                     event.slot << kEventOutShift);
      node.depart_at_once(event.slot, event.time);
    }
  };
  for (const auto [index, joins_before] : others_) {
    const Letter& letter = arrivals.letters[index];
    const Time now = letter.time(span_.start);
    depart_before(now);
    const Event hidden = std::exchange(joins_[joins_before], kNoEvent);
    account_before(event_after(now - span_.start) | kAfterArrivals);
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
  const SizeTables::Change* const changes = changes_;
  const Time start = span_.start;
  Lane* const lanes = lanes_.data();
  const Event* join = next_join_;
  const Event* leave = next_leave_;
  for (Event next = std::min(*join, *leave); next < limit; next = std::min(*join, *leave)) {
    const size_t leaves = *leave < *join ? 1 : 0;
    leave += leaves;
    join = join + 1 - leaves;
    const SizeTables::Change& change = changes[next % (Event{2} * SizeTables::kSizes)];
    const PortId ingress = ingress_of_event(next);
    Lane& lane = lanes[egress_of_event(next)];
    EgressQueue& queue = *lane.queue;
    const Bytes depth = queue.bytes;
    queue.bytes += Bytes::from(change.size);
    if constexpr (kCollectsHops) {
      depths_[lane.next_depth] = queue.bytes;
      lane.next_depth += static_cast<uint32_t>(leaves);
    }
    if constexpr (kNotesFeeders) {
      const int64_t brought = opaque(int64_t{change.brought});
      lane.feeders[ingress] += Bytes::from(opaque(depth.is_zero() ? 0 : brought));
    }
    queue.history.record(depth, start + time_of_event(next));
    accounts.change(ingress, Bytes::from(change.charge), queue.account);
    if (queue.account.held > queue.may_mark_above && change.size < 0) [[unlikely]] {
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
  const PortId out = egress_of_event(leaving);
  const size_t size = leaving % SizeTables::kSizes;
  const Charge charge =
      node.buffer_.charge_for(ingress_of_event(leaving), node.usual_group_, node.usual_class_,
                              Bytes::from(static_cast<int64_t>(size)));
  if (!node.draws_mark(out, charge)) return;
  Lane& lane = lanes_[out];
  const Duration start = time_of_event(leaving);
  const Stamp stamp = lane.stamp + stamp_of(Time(start + Duration::from_ps(lane.times[size])));
  const std::span<Letter> posted = lane.peer->posted();
  while (posted[lane.unmarked].stamp != stamp) ++lane.unmarked;
  auto packet = posted[lane.unmarked].as<Packet>();
  node.mark(out, packet, charge.traffic_class, span_.start + start);
  posted[lane.unmarked].fill(packet);
}

void Batch::add_telemetry() {
  for (const Hop& hop : std::span(hops_).first(hop_count_)) {
    const PortId out = egress_of_event(hop.leaves);
    const Lane& lane = lanes_[out];
    const FrameCount sent = frames_counted(hop.sent);
    node_->add_hop(node_->shard().records.at(hop.record).telemetry, out,
                   lane.sent_before + sent.bytes + node_->wire(out).clock.gap() * sent.frames,
                   depths_[lane.first_depth + hop.rank], span_.start + time_of_event(hop.leaves));
  }
}

void Batch::close_lanes() {
  Switch& node = *node_;
  for (PortId out = 0; out < lanes_.size(); ++out) {
    const EgressQueue* const queue = lanes_[out].queue;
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
