// A GPU server's processor, which drives all the server's NICs over its bus.
//
// It is an actor of its own, on the side of the switches, since the NICs of one server may be
// separate hosts on separate threads. NVLink is reckoned inside it, and so shortens no lookahead.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "engine/due_tree.h"
#include "engine/engine.h"
#include "nic/doorbell.h"
#include "scenario/scenario.h"
#include "transport/connection.h"

namespace rocelab {

// For each bus, its hosts. Servers of different jobs that have a host in common have one bus. With
// `skip: steady` all have one, so that their transfers are seen in one order of time.
std::vector<std::vector<NodeId>> buses_of(const Scenario& scenario);

// Takes what crosses a bus while the engine stands still.
class BusDetour {
 public:
  virtual ~BusDetour() = default;
  virtual void send(const Engine::Lifted& letter) = 0;
};

class ServerBus final : public Actor, private Verbs {
 public:
  ServerBus(ActorId id, std::span<const FlowSpec> flows) : Actor(1), id_(id), flows_(flows) {}

  // Hosts are added in the order of their ids, which is that of its inlets. Each has a way there,
  // and a way back.
  void add_host(NodeId host, uint32_t doorbell, Engine& engine);
  // Returns its number here.
  uint32_t add_application(Application& application);
  // What the host's NIC must tell, so that an application hears of a flow's end through the bus.
  Listener relay(NodeId host, uint32_t application, uint32_t index);
  // Another application has moved this one's timer.
  void follow_timer(uint32_t application) {
    timers_.set(application, applications_[application]->timer());
  }
  // Null gives its letters back to the engine.
  void divert(BusDetour* detour);
  ActorId id() const { return id_; }

  void run(Span span, std::span<const Letter> letters) override;
  // Whether an application will go on, or something is on its way over the bus.
  bool has_plans(Time now) const;

 private:
  // One direction of the bus. No two letters may come to one inlet at one instant.
  struct Lane {
    Address to;
    ActorId actor;
    uint32_t inlet;
    Time last{};
    BusDetour* detour = nullptr;

    void send(const auto& content, Time now);
  };
  // Only its NIC's thread calls it.
  class alignas(64) Relay final : public Application {
   public:
    explicit Relay(const Lane& to_bus) : lane(to_bus) {}
    void on_completion(Verbs& verbs, const Completion& done, Time now) override;
    void on_receive(Verbs& verbs, const Completion& done, Time now) override;

    Lane lane;
  };

  void post(FlowId flow, const WorkRequest& request, Time now) override;
  size_t inlet_of(NodeId host) const;
  void arm() { agenda().set(0, timers_.earliest()); }

  ActorId id_;
  std::span<const FlowSpec> flows_;
  std::vector<NodeId> hosts_;
  std::vector<Lane> doorbells_;
  std::deque<Relay> relays_;
  std::vector<std::pair<uint32_t, uint32_t>> listeners_;  // An application, and its index.
  std::vector<Application*> applications_;
  DueTree timers_;
};

}  // namespace rocelab
