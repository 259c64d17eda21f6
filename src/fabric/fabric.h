// A scenario's hosts, switches and flows, wired together and stepped by the engine.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "engine/engine.h"
#include "fabric/baseline.h"
#include "fabric/flow_table.h"
#include "fabric/server_bus.h"
#include "nic/nic.h"
#include "results/congestion.h"
#include "routing/routes.h"
#include "switch/view.h"

namespace rocelab {

class Fabric {
 public:
  // `programs` are by host settings. The references must outlive the fabric.
  Fabric(const Scenario& scenario, size_t flows, Routes& routes,
         std::span<const HostPrograms> programs, Observers observers,
         const std::vector<uint32_t>& shard_of);
  ~Fabric();

  // These are for before the run.
  Engine& engine() { return engine_; }
  std::deque<ShardContext>& shards() { return shards_; }
  void follow(FlowId flow, FlowTrack& track);
  bool is_on_bus(NodeId host) const { return bus_of_host_.contains(host); }
  // These two are for the hosts of a job that uses_bus().
  ServerBus& bus_of(NodeId host) { return buses_[bus_of_host_.at(host)]; }
  uint32_t start_on_bus(NodeId host, Application& application);  // Its number there.

  // These are for leaps in time, which set the engine right themselves.
  Node& frozen(NodeId id) { return *nodes_[id]; }
  std::deque<ServerBus>& buses() { return buses_; }

  // Runs the next window or command before `limit`, and returns false if there is none.
  bool step(Time limit);
  // Moves the clock over a time with nothing to do.
  void skip_to(Time time);
  // A command runs between windows, before any event of the same instant, and after the commands
  // that were given earlier for that instant.
  void at(Time time, std::function<void()> command);

  // Every change to a running fabric is one of these, made between windows.
  // A flow is added before it starts, and its ends must be able to reach each other.
  void add_flow(FlowId flow, const FlowSpec& spec);
  // The same for many, whose ids count from `first`.
  void add_flows(FlowId first, std::span<const FlowSpec> specs);
  // This one starts now. The paths give its baseline, if it needs one.
  void open_flow(FlowId flow, const FlowSpec& spec, const QueuePair& own, const Path& out,
                 const Path& back);
  // The application hears of the flow's end on that host.
  void listen(FlowId flow, NodeId host, Listener listener);
  void post(FlowId flow, NodeId host, const WorkRequest& request);
  // `state` becomes that of a flow that is still running.
  void end_flow(FlowId flow, SenderOutcome::State state);
  // No frame may be left of them, and none may run on.
  void forget_flows(size_t block) { flows_.forget(block); }
  template <class Kind = Node>
  void change(NodeId id, const auto& how) {
    const auto alter = [&] { how(static_cast<Kind&>(*nodes_[id])); };
    engine_.alter(id, std::cref(alter));  // A reference fits a std::function with no allocation.
  }
  void change_nic(NodeId id, const auto& how) { change<Nic>(id, how); }
  void change_controller(NodeId host, uint32_t settings);
  // The host must have settings of its own.
  void set_programs(NodeId host, HostPrograms programs);
  // Routes take up the links that are set down, and those that faults have out of use by now.
  void reroute();
  // The same, if only time has passed. It does no more than it must.
  void follow_outages();
  // The scenario's faults have changed.
  void plan_outages();
  void set_dead(NodeId id, bool is_dead);
  void tap(LinkEnd port, bool tapped = true) { nodes_[port.node]->tap(port.port, tapped); }
  // A switch sends a real frame of its own making, such as an ARP reply.
  void send_own(LinkEnd port, const Packet& packet);
  void clear_watermarks(LinkEnd port);
  // Each queue otherwise keeps the memory of its deepest moment, which adds up in a long life.
  void shrink_idle_queues();
  // Takes up the node's changed settings. A switch's old ones must outlast the call.
  void reconfigure(NodeId id);
  // It grows whenever a node's settings or programs change.
  uint64_t changes() const { return changes_; }
  void count_change() { ++changes_; }

  Time now() const { return engine_.now(); }
  // Or the next command's time, if that is sooner.
  Time next_event() const { return std::min(engine_.next_event(), next_command()); }
  Time next_command() const { return commands_.empty() ? Time::never() : commands_.begin()->first; }
  uint64_t commands_done() const { return commands_done_; }
  Time next_window_end() const { return engine_.next_window_end(); }
  bool has_events() const { return engine_.next_event() != Time::never(); }
  // Whether changes of routes are all that is left, which set nothing in motion.
  bool waits_only_for_routes() const {
    return !planned_changes_.empty() && planned_changes_.size() == commands_.size() &&
           !has_events();
  }
  // Whether a command, a switch or a server's bus will send something, even if no host does.
  bool has_plans_beside_hosts() const;
  bool has_plans_on_buses() const;

  const Scenario& scenario() const { return scenario_; }
  const Engine& engine() const { return engine_; }
  const Node& node(NodeId id) const { return *nodes_[id]; }
  const Nic& host(NodeId id) const { return static_cast<const Nic&>(*nodes_[id]); }
  SwitchView switch_at(NodeId id) const;
  const std::vector<Nic*>& hosts() const { return hosts_; }
  const std::vector<NodeId>& switches() const { return switches_; }
  const FlowTable& flows() const { return flows_; }
  // The cycles of paused queues that cannot drain, as they are now.
  std::vector<Deadlock> deadlocks() const;
  // With the port that each is on its way to.
  void for_each_on_a_link(const std::function<void(LinkEnd, const Packet&)>& visit) const;
  // Those on links, in queues and in NICs.
  void for_each_frame(const std::function<void(const Packet&)>& visit) const;
  const TransportSettings& transport_of(NodeId host) const {
    return transports_[scenario_.settings_of_node[host]];
  }
  const TransportSettings& transport_of_flow(FlowId flow) const {
    const QueuePair* const own = flows_.connections()[flow].own.get();
    return own != nullptr ? *own->resolved : transport_of(flows_.specs()[flow].source);
  }
  // They go by the routes at the start.
  FlowBaseline baseline_of(const FlowSpec& spec) { return baselines_->of(spec); }
  const Baselines& baselines() const { return *baselines_; }
  const Routes& routes() const { return routes_; }
  const Outages& outages() const { return outages_; }
  // Those that the routes now leave out because of faults.
  const Outages::Links& out_of_use() const { return out_of_use_; }
  Fib& fib() const { return *shards_[0].fib; }
  Outside* outside() const { return shards_[0].outside; }
  const std::deque<ShardContext>& shards() const { return shards_; }
  const RecordStore& records() const { return records_; }

 private:
  std::unique_ptr<Node> make_node(NodeId id, uint32_t shard);
  // It leaves out any node that cannot be made, and some after it.
  void make_nodes(const std::vector<uint32_t>& shard_of);
  void add_nodes(const std::vector<uint32_t>& shard_of);
  void add_settled(FlowId flow, const FlowSpec& spec, const FlowBaseline& baseline);
  void add_buses();
  void connect(FlowId flow, const TransportSettings& sender, uint8_t reply_tos);
  Switch& switch_node(NodeId id) const;
  void announce_routes();

  const Scenario& scenario_;
  Routes& routes_;
  Routes first_routes_;
  Outages outages_;
  Outages::Links out_of_use_;
  std::set<Time> planned_changes_;  // Each has a command still to come.
  RecordStore records_;
  std::deque<ShardContext> shards_;
  std::vector<TransportSettings> transports_;  // One for each of the host settings.
  std::optional<Baselines> baselines_;
  FlowTable flows_;
  std::map<FlowId, FlowTrack*> tracks_;
  std::vector<std::unique_ptr<Node>> nodes_;
  std::vector<Nic*> hosts_;
  std::vector<NodeId> switches_;
  std::vector<std::vector<NodeId>> hosts_of_buses_;
  std::map<NodeId, uint32_t> bus_of_host_;
  std::deque<ServerBus> buses_;
  Engine engine_;
  std::multimap<Time, std::function<void()>> commands_;
  uint64_t commands_done_ = 0;
  uint64_t changes_ = 0;
};

}  // namespace rocelab
