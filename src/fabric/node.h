// What hosts and switches share: ports, and the sending and receiving of frames on them.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/actor.h"
#include "fabric/observer.h"
#include "fabric/port.h"
#include "fabric/routes.h"
#include "fabric/telemetry_pool.h"
#include "fabric/tracks.h"
#include "scenario/scenario.h"

namespace rocelab {

// The parts of the fabric that belong to no one node.
struct Surroundings {
  const Scenario& scenario;
  const std::vector<FlowSpec>& flows;
  const Routes& routes;
  TelemetryPool& telemetry;
  Signals& signals;
  Observers observers;
};

// The order of a node's slots is the model's rule for events at the same instant: arrivals, then
// departures, then pause timers, each by port number, then the node's own timer.
class Node : public Actor {
 public:
  Node(NodeId id, const Surroundings& around);

  void connect(PortId port, Node& peer, PortId peer_port);
  // Between windows only.
  void impair(PortId port, const Impairment& impairment, Time now);
  // From now on the frame observer sees what this port sends.
  void tap(PortId port) { ports_[port].inspected = ports_[port].tapped = true; }

  NodeId id() const { return id_; }
  const std::vector<Port>& ports() const { return ports_; }

 protected:
  uint32_t port_count() const { return port_count_; }
  uint32_t departure_slot(PortId port) const { return port_count_ + port; }
  uint32_t pause_slot(PortId port) const { return 2 * port_count_ + port; }
  uint32_t timer_slot() const { return 3 * port_count_; }

  Port& port_at(PortId port) { return ports_[port]; }
  const Surroundings& around() const { return around_; }

  // Takes the frame that has just arrived, and puts the next one on the agenda.
  Packet receive(PortId id) {
    Port& port = ports_[id];
    const Packet packet = port.arrivals.front().packet;
    port.arrivals.pop();
    port.arrivals.prefetch_front();
    // An empty ring still has a readable slot, so the choice below needs no branch.
    const Time next = port.arrivals.front().time;
    agenda().set(id, port.arrivals.empty() ? Time::never() : next);
    port.received.add(packet);
    return packet;
  }

  // Begins a frame on a port that is idle.
  [[gnu::always_inline]] void send(Port& port, Packet packet, Time now, Outbox& outbox) {
    port.busy_until = now + port.clock.time_for(packet.size());
    port.sent.add(packet);
    if (port.inspected && !passes_inspection(port, packet, now)) [[unlikely]] {
      return;
    }
    const Time arrival = port.busy_until + port.flight_time;
    // The peer sees later frames by itself, when it takes the one before.
    outbox.post_if(port.peer_arrivals->empty(), port.peer, arrival);
    port.peer_arrivals->push({arrival, packet});
    port.peer_arrivals->prefetch_back();
  }

  void receive_pause(PortId id, const Packet& frame, Time now);
  // Something has changed which priorities are stopped on this port, or for how long.
  virtual void on_pause_change(PortId port, Time now) = 0;
  virtual void on_link_restored(PortId /*port*/, Time /*now*/) {}

 private:
  bool passes_inspection(Port& port, Packet& packet, Time now) const;
  bool survives(Port& port, Packet& packet, Time now) const;

  NodeId id_;
  uint32_t port_count_;
  std::vector<Port> ports_;
  Surroundings around_;
};

}  // namespace rocelab
