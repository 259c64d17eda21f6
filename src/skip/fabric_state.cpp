#include "skip/fabric_state.h"

#include "switch/buffer.h"
#include "switch/view.h"

namespace rocelab {
namespace {

constexpr auto kLeaptSignals = std::to_array({&Signals::acked, &Signals::marks, &Signals::cnps,
                                              &Signals::pauses, &Signals::drops, &Signals::resent});

}  // namespace

FabricState::FabricState(Fabric& fabric)
    : fabric_(fabric),
      nodes_(static_cast<NodeId>(fabric.scenario().topology.nodes().size())),
      size_(4 * fabric.scenario().topology.links().size()) {}

NicTap& FabricState::tap_at(NodeId host) {
  tap_of_node_.resize(nodes_);
  if (tap_of_node_[host] == nullptr)
    fabric_.change_nic(host, [&](Nic& nic) { tap_of_node_[host] = &taps_.emplace_back(nic); });
  return *tap_of_node_[host];
}

// Its tap is one too.
bool FabricState::has_applications(const Nic& nic) const {
  const bool has_tap = !tap_of_node_.empty() && tap_of_node_[nic.id()] != nullptr;
  return fabric_.is_on_bus(nic.id()) || nic.endpoints().applications().size() > (has_tap ? 1U : 0U);
}

bool FabricState::has_lossy_link() const {
  for (NodeId id = 0; id < nodes_; ++id) {
    if (std::ranges::any_of(fabric_.node(id).ports(), &Impairment::loses_at_random,
                            &Port::impairment))
      return true;
  }
  return false;
}

RcSender& FabricState::sender_of(FlowId flow) const {
  return static_cast<RcSender&>(*fabric_.flows().connections()[flow].sender);
}

// Returns whether it has had work.
bool FabricState::walk_flow(StateWalk& walk, FlowId flow) const {
  Connection& connection = fabric_.flows().connections()[flow];
  auto* const receiver = std::get_if<RcReceiver>(&connection.destination);
  if (!connection.sender->is_plain_rc || receiver == nullptr || connection.own != nullptr) {
    walk.refuse(spec_of(flow).is_background() ? "background traffic runs beside the flows"
                                              : "a transport cannot be made to wait");
    return true;
  }
  if (!sender_of(flow).has_worked_since(walk.since())) return false;
  walk.enter({StatePart::Owner::kFlow, 0, flow});
  sender_of(flow).walk(walk, *receiver);
  receiver->walk(walk);
  return true;
}

bool FabricState::find_working(Time since, bool must_be_exact, std::vector<FlowId>& flows) {
  StateWalk walk(since, now());
  flows.clear();
  senders_ = 0;
  for (const Nic* const nic : fabric_.hosts()) {
    nic->scheduler().for_each_sender([&](const Sender& sender) {
      ++senders_;
      if (walk_flow(walk, sender.flow())) flows.push_back(sender.flow());
    });
    refusal_ = walk.refusal();
    if (!refusal_.empty() || (must_be_exact && !walk.is_exact())) return false;
  }
  senders_ += 16 * flows.size();
  std::ranges::sort(flows);
  return true;
}

Time FabricState::next_change() const {
  Time next = fabric_.next_command();
  for (const Nic* const nic : fabric_.hosts()) next = std::min(next, nic->endpoints().next_start());
  return next;
}

FabricState::Snapshot FabricState::take(Time since, bool with_frames) {
  Snapshot snapshot{.walk = {since, now()}, .hops = hops()};
  StateWalk& walk = snapshot.walk;
  walk.deadline(fabric_.next_command());
  walk.same(fabric_.commands_done());
  for (NodeId id = 0; id < nodes_; ++id) fabric_.frozen(id).walk(walk);
  for (const Nic* const nic : fabric_.hosts())
    nic->scheduler().for_each_sender([&](const Sender& sender) { walk_flow(walk, sender.flow()); });
  with_frames ? walk_frames(walk) : walk.inexact();
  for (const ShardContext& shard : fabric_.shards()) {
    for (size_t index = 0; index < kLeaptSignals.size(); ++index)
      snapshot.signals[index] += (shard.signals.*kLeaptSignals[index]).sum();
  }
  return snapshot;
}

// Letters lie in no order, so their marks are added up.
void FabricState::walk_frames(StateWalk& walk) const {
  uint64_t on_links = 0;
  fabric_.engine().for_each_in_flight([&](const Actor& to, uint32_t inlet, const Letter& letter) {
    const auto* const node = dynamic_cast<const Node*>(&to);
    if (node == nullptr || inlet == node->port_count()) return;
    StateWalk one(walk.since(), now());
    one.same(node->id(), inlet, letter.time(now()) - now());
    walk_frame(one, letter.as<Packet>());
    if (!one.is_exact()) walk.inexact();
    on_links += one.pattern();
  });
  walk.same(on_links);
  for (const NodeId id : fabric_.switches()) {
    fabric_.switch_at(id).for_each_queued(
        [&](PortId port, const Packet& frame, const Charge& charge) {
          walk.same(id, port, charge);
          walk_frame(walk, frame);
        });
  }
  for (const Nic* const nic : fabric_.hosts())
    nic->for_each_held([&](const Packet& frame) { walk_frame(walk, frame); });
}

// The clock that it carries is left out, since no controller that allows an exact leap reads it.
void FabricState::walk_frame(StateWalk& walk, const Packet& frame) const {
  if (frame.kind != PacketKind::kData && frame.kind != PacketKind::kAck) return walk.inexact();
  const Receiver& receiver = fabric_.flows().connections()[frame.flow].receiver();
  walk.same(frame.flow, frame.destination,
            frame.header_start - static_cast<uint32_t>(receiver.packets()), frame.header_end,
            frame.frame_bytes, frame.kind, frame.flags, frame.tos, frame.entropy);
}

int64_t FabricState::hops() const {
  int64_t hops = 0;
  for (NodeId id = 0; id < nodes_; ++id) {
    const Node& node = fabric_.node(id);
    for (PortId port = 0; port < node.port_count(); ++port)
      hops += node.wire(port).sent.frames - node.ports()[port].events.lost_on_link.frames;
  }
  return hops;
}

void FabricState::credit(FlowId flow, Bytes payload, Skipping::Stretch time) {
  Connection& connection = fabric_.flows().connections()[flow];
  connection.skipped += payload;
  static_cast<Nic&>(fabric_.frozen(spec_of(flow).source)).endpoints().count_skipped(payload);
  if (connection.track != nullptr) connection.track->on_skipped(time.from, time.until, payload);
}

void FabricState::stand_still(FlowId flow, Skipping::Stretch time) {
  if (FlowTrack* const track = fabric_.flows().connections()[flow].track)
    track->on_leap(time.from, time.until);
}

int64_t FabricState::finish_leap(const Snapshot& earlier, const Snapshot& later, Duration length) {
  const Time from = later.walk.now();
  const double times = ratio(length, from - earlier.walk.now());
  for (size_t index = 0; index < kLeaptSignals.size(); ++index) {
    const auto growth = static_cast<double>(later.signals[index] - earlier.signals[index]);
    (fabric_.shards()[0].signals.*kLeaptSignals[index])
        .add_between(from, from + length, std::llround(growth * times));
  }
  for (NodeId id = 0; id < nodes_; ++id) {
    Node& node = fabric_.frozen(id);
    node.agenda().delay(length);
    node.agenda().advance_to(from + length);
    node.after_leap(from + length);
  }
  return hops() - later.hops;
}

}  // namespace rocelab
