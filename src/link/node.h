// What hosts and switches share: ports, and the sending and receiving of frames on them.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/actor.h"
#include "link/observer.h"
#include "link/outside.h"
#include "link/port.h"
#include "results/outage_losses.h"
#include "results/tracks.h"
#include "routing/fib.h"
#include "routing/routes.h"
#include "scenario/outages.h"
#include "scenario/scenario.h"
#include "wire/side_records.h"

namespace rocelab {

class Batch;

// What can be settled for a frame that comes to a switch, before its time comes.
struct ForwardingDecision {
  // An altered frame is a probe, or gets a new DSCP. An unrouted one is a pause, or has no
  // way. A rewritten one's `out` is an index of its switch's FrameRewrites, and an adaptive one's
  // of its ChoiceSets.
  enum class Kind : uint8_t { kPlain, kAltered, kUnrouted, kRewritten, kAdaptive };

  PortId out;
  uint8_t priority;
  uint8_t group;
  uint8_t traffic_class;
  Kind kind;

  // All but its port, as one word.
  uint32_t treatment() const {
    return static_cast<uint32_t>(std::bit_cast<uint64_t>(*this) >> 32U);
  }
};

// What a node needs of the rest of the fabric. Each shard has its own, so that what is written here
// has one writer.
struct alignas(64) ShardContext {
  const Scenario& scenario;
  std::span<const FlowSpec> flows;
  const Routes& routes;
  Observers observers;
  uint32_t shard;
  RecordPool records;
  Fib* fib;  // The routes, unless something else has taken their place.
  Signals signals{};
  std::vector<ForwardingDecision> decisions{};  // For whichever switch is running.
  Outside* outside = nullptr;
  LostKinds lost_kinds{};
  const Outages* outages = nullptr;
  OutageLosses outage_losses{};
  std::shared_ptr<Batch> batch{};  // For whichever switch is running.
};

// The model's rule for events at the same instant is the order of inlets and slots: arrivals, then
// departures, then pause timers, each by port number, then the node's own timer.
class Node : public Actor {
 public:
  Node(NodeId id, ShardContext& shard);

  void connect(PortId port, Address peer);
  // These three may be called only between windows.
  void impair(PortId port, const Impairment& impairment, Time now);
  // Whether the frame observer sees what this port sends.
  void tap(PortId port, bool tapped);
  // The scenario or a fault now gives its cable another speed.
  void follow_speed(PortId port, Time now);

  // These three are for skipping, between windows. After a leap the agenda has moved,
  // and so has all that the walk named.
  virtual void walk(StateWalk& walk) = 0;
  virtual void after_leap(Time now) = 0;
  // The port sent or received frames that were not simulated.
  virtual void count_skipped(PortId port, bool is_sent, uint8_t tos, FrameCount skipped);

  NodeId id() const { return id_; }
  const std::vector<Port>& ports() const { return ports_; }
  const Wire& wire(PortId port) const { return wires_[port]; }
  const FrameCount& received(PortId port) const { return received_[port]; }
  ShardContext& shard() const { return shard_; }
  uint32_t port_count() const { return port_count_; }
  static uint32_t departure_slot(PortId port) { return port; }
  uint32_t pause_slot(PortId port) const { return port_count_ + port; }
  uint32_t timer_slot() const { return 2 * port_count_; }

 protected:
  Port& port_at(PortId port) { return ports_[port]; }
  FrameCount* received_counts() { return received_.data(); }
  Wire& wire_at(PortId port) { return wires_[port]; }
  void walk_ports(StateWalk& walk);

  const Packet& receive(const Letter& letter) {
    const auto& packet = letter.as<Packet>();
    received_[letter.inlet()].add(packet);
    return packet;
  }

  // The body of run(). It calls the handlers of `self`, which must make Node its friend.
  [[gnu::always_inline]] void run_slots(auto& self, Span span, std::span<const Letter> letters,
                                        const auto& on_letter) {
    merge(
        span, letters, on_letter,
        [&self, count = port_count_ ](uint32_t slot, Time now) __attribute__((always_inline)) {
          if (slot < count) [[likely]]
            return self.on_departure(slot, now);
          slot < 2 * count ? self.on_pause_timer(slot - count, now) : self.on_timer(now);
        });
  }

  // Begins a frame on a port that is idle.
  [[gnu::always_inline]] void send(PortId port, const Packet& packet, Time now) {
    Wire& wire = wires_[port];
    wire.busy_until = now + wire.clock.time_for(packet.size());
    wire.sent.add(packet);
    if (packet.frame_bytes > wire.inspects_above) [[unlikely]] {
      send_inspected(port, Packet(packet), now);
    } else {
      post(wire, packet);
    }
  }

  void drop(FrameCount& counter, const Packet& packet, Time now) const;
  void drop_unrouted(PortId ingress, const Packet& packet, Time now);
  void report(const DroppedFrame& drop, const Packet& packet, Time now) const {
    if (DropObserver* observer = shard_.observers.drops) observer->on_drop(drop, packet, now);
  }

  void receive_pause(PortId id, const Packet& frame, Time now);
  void obey_only_configured_pauses(PortId port, Time now);
  // Something has changed which priorities are stopped on this port, or for how long.
  virtual void on_pause_change(PortId port, Time now) = 0;
  virtual void on_link_restored(PortId /*port*/, Time /*now*/) {}
  virtual void on_speed_changed(Time /*now*/) {}

 private:
  [[gnu::always_inline]] static void post(const Wire& wire, const Packet& packet) {
    wire.peer->post(wire.busy_until + wire.flight_time, wire.peer_inlet, packet);
  }
  void send_inspected(PortId port, const Packet& sent, Time now);
  bool survives(PortId id, Packet& packet, Time now);

  NodeId id_;
  uint32_t port_count_;
  ShardContext& shard_;
  std::vector<Wire> wires_;
  std::vector<FrameCount> received_;
  std::vector<Port> ports_;
};

}  // namespace rocelab
