// A scenario's hosts, switches and flows, wired together and stepped by the engine.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/engine.h"
#include "fabric/nic/host.h"
#include "fabric/routes.h"
#include "fabric/switch/switch.h"
#include "scenario/scenario.h"

namespace rocelab {

class Fabric {
 public:
  // `programs` are by host settings. Both ends of every flow must be able to reach each other
  // through `routes`. All the arguments must outlive the fabric.
  Fabric(const Scenario& scenario, const std::vector<FlowSpec>& flows, Routes& routes,
         std::span<const HostPrograms> programs, Observers observers);

  // These three are for before the run.
  void add_rank(const RankPlan& plan);
  void record_on(const TimeGrid& grid) { signals_ = Signals(grid); }
  void follow(FlowId flow, FlowTrack& track) { connections_[flow].track = &track; }

  // Every change to a running fabric is a command. It runs between windows, before any event of
  // the same instant, and after the commands given earlier for that instant.
  void at(Time time, std::function<void()> command);
  // These are for commands.
  void impair(LinkEnd port, const Impairment& impairment);
  void set_receiver_fault(NodeId host, const ReceiverFault& fault);
  void change_controller(NodeId host, uint32_t settings);
  void reroute();
  void tap(LinkEnd port) { nodes_[port.node]->tap(port.port); }

  // Runs the next window or command before `limit`, and returns false if there is none.
  bool step(Time limit);

  Time now() const { return engine_->now(); }
  bool has_events() const { return engine_->next_event() != Time::never(); }
  bool has_commands() const { return !commands_.empty(); }
  uint64_t node_visits() const { return engine_->visits(); }

  const Node& node(NodeId id) const { return *nodes_[id]; }
  const Host& host(NodeId id) const { return static_cast<const Host&>(*nodes_[id]); }
  const Switch& switch_at(NodeId id) const { return static_cast<const Switch&>(*nodes_[id]); }
  const std::vector<Host*>& hosts() const { return hosts_; }
  const std::vector<Switch*>& switches() const { return switches_; }
  const Connection& connection(FlowId flow) const { return connections_[flow]; }
  const Transport& transport_of(NodeId host) const {
    return transports_[scenario_.settings_of_node[host]];
  }
  const std::deque<Rank>& ranks() const { return ranks_; }
  const Signals& signals() const { return signals_; }
  const TelemetryPool& telemetry() const { return telemetry_; }

 private:
  void add_nodes(const Surroundings& around);
  void start_engine();

  const Scenario& scenario_;
  const std::vector<FlowSpec>& flows_;
  Routes& routes_;
  TelemetryPool telemetry_;
  Signals signals_;
  std::deque<Rank> ranks_;
  std::unique_ptr<Algorithm> steady_rate_;
  std::vector<Transport> transports_;  // By host settings.
  std::vector<Transport> datagram_transports_;
  std::vector<Connection> connections_;
  std::vector<std::unique_ptr<Node>> nodes_;
  std::vector<Host*> hosts_;
  std::vector<Switch*> switches_;
  std::optional<Engine> engine_;
  std::multimap<Time, std::function<void()>> commands_;
};

}  // namespace rocelab
