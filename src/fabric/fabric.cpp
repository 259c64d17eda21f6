#include "fabric/fabric.h"

#include <algorithm>

#include "fabric/partition.h"
#include "switch/switch.h"

namespace rocelab {
namespace {

// A bus goes with its first host.
std::vector<uint32_t> shards_with_buses(std::vector<uint32_t> shard_of,
                                        std::span<const std::vector<NodeId>> buses) {
  for (const std::vector<NodeId>& hosts : buses) shard_of.push_back(shard_of[hosts[0]]);
  return shard_of;
}

}  // namespace

Fabric::Fabric(const Scenario& scenario, size_t flows, Routes& routes,
               std::span<const HostPrograms> programs, Observers observers,
               const std::vector<uint32_t>& shard_of)
    : scenario_(scenario),
      routes_(routes),
      first_routes_(routes),
      outages_(scenario),
      flows_(flows),
      hosts_of_buses_(buses_of(scenario)),
      engine_(shards_with_buses(shard_of, hosts_of_buses_),
              lookahead_of(scenario, hosts_of_buses_)) {
  for (size_t index = 0; index < programs.size(); ++index)
    transports_.emplace_back(scenario.host_settings[index], programs[index]);
  baselines_.emplace(scenario, first_routes_, transports_);
  for (uint32_t shard = 0; shard < engine_.shards(); ++shard)
    shards_.push_back(
        {scenario, flows_.specs(), routes, observers, shard, RecordPool(records_), &routes});
  routes.set_flows(flows_.specs());
  for (ShardContext& shard : shards_) shard.outages = &outages_;
  add_buses();
  add_nodes(shard_of);
}

void Fabric::add_buses() {
  const Topology& topology = scenario_.topology;
  for (const std::vector<NodeId>& hosts : hosts_of_buses_) {
    const auto index = static_cast<uint32_t>(buses_.size());
    const auto actor = static_cast<ActorId>(topology.nodes().size() + index);
    ServerBus& bus = buses_.emplace_back(actor, flows_.specs());
    for (const NodeId host : hosts) {
      bus_of_host_[host] = index;
      bus.add_host(host, static_cast<uint32_t>(topology.node(host).links.size()), engine_);
    }
    engine_.add(actor, bus, static_cast<uint32_t>(hosts.size()));
  }
}

uint32_t Fabric::start_on_bus(NodeId host, Application& application) {
  uint32_t number = 0;
  engine_.alter(bus_of(host).id(), [&] { number = bus_of(host).add_application(application); });
  return number;
}

void Fabric::add_nodes(const std::vector<uint32_t>& shard_of) {
  const Topology& topology = scenario_.topology;
  make_nodes(shard_of);
  for (NodeId id = 0; id < topology.nodes().size(); ++id) {
    // So the error is that of the first node that has one, on any number of threads.
    if (nodes_[id] == nullptr) nodes_[id] = make_node(id, shard_of[id]);
    if (topology.node(id).is_switch) {
      switches_.push_back(id);
    } else {
      hosts_.push_back(static_cast<Nic*>(nodes_[id].get()));
    }
    for (PortId port = 0; port < nodes_[id]->port_count(); ++port) {
      const LinkEnd peer = topology.far_end({id, port});
      nodes_[id]->connect(port, engine_.address_of(id, peer.node, peer.port));
    }
    engine_.add(id, *nodes_[id], nodes_[id]->port_count(), bus_of_host_.contains(id));
  }
}

Switch& Fabric::switch_node(NodeId id) const { return static_cast<Switch&>(*nodes_[id]); }
SwitchView Fabric::switch_at(NodeId id) const { return SwitchView(switch_node(id)); }

void Fabric::follow(FlowId flow, FlowTrack& track) {
  (flows_.has(flow) ? flows_.connections()[flow].track : tracks_[flow]) = &track;
}

bool Fabric::step(Time limit) {
  const Time next_command = this->next_command();
  if (engine_.next_event() < std::min(limit, next_command)) {
    engine_.run_window(std::min(limit, next_command));
    return true;
  }
  if (next_command >= limit) return false;
  engine_.skip_to(next_command);
  ++commands_done_;
  commands_.extract(commands_.begin()).mapped()();
  return true;
}

void Fabric::skip_to(Time time) {
  if (time > now()) engine_.skip_to(time);
}

void Fabric::at(Time time, std::function<void()> command) {
  commands_.emplace(std::max(time, now()), std::move(command));
}

bool Fabric::has_plans_on_buses() const {
  return std::ranges::any_of(buses_, [&](const ServerBus& bus) { return bus.has_plans(now()); });
}

bool Fabric::has_plans_beside_hosts() const {
  return !commands_.empty() || has_plans_on_buses() ||
         std::ranges::any_of(switches_, [&](NodeId id) { return switch_node(id).has_plans(); });
}

void Fabric::add_flow(FlowId flow, const FlowSpec& spec) {
  const FlowSpec settled = routes_.with_nics_settled(spec);
  add_settled(flow, settled, baseline_of(settled));
}

void Fabric::add_settled(FlowId flow, const FlowSpec& spec, const FlowBaseline& baseline) {
  flows_.add(flow, spec).baseline = baseline;
  const TransportSettings& sender = transport_of(spec.source);
  connect(flow, sender, scenario_.host(spec.destination).tos_of_acks(sender.tos_of(spec)));
}

void Fabric::open_flow(FlowId flow, const FlowSpec& spec, const QueuePair& own, const Path& out,
                       const Path& back) {
  Connection& connection = flows_.add(flow, spec);
  connection.own = std::make_unique<QueuePair>(own);
  const TransportSettings sender = host(spec.source).transport().with(own.settings);
  if (!out.empty()) connection.baseline = baselines_->along(spec, sender, out, back);
  connect(flow, sender, own.destination.tos);
}

void Fabric::connect(FlowId flow, const TransportSettings& sender, uint8_t reply_tos) {
  Connection& connection = flows_.connections()[flow];
  const FlowSpec& spec = flows_.specs()[flow];
  if (auto track = tracks_.extract(flow)) connection.track = track.mapped();
  const ReceiverSetup setup{flow, spec, sender, connection.own.get(), reply_tos};
  connection.destination = connection.kind(spec, *sender.settings).make_receiver(setup);
  if (std::get<0>(connection.destination) == nullptr)
    connection.destination.emplace<RcReceiver>(setup);
  change_nic(spec.source, [&](Nic& nic) { nic.endpoints().add_flow(flow, now()); });
}

void Fabric::listen(FlowId flow, NodeId host, Listener listener) {
  Connection& connection = flows_.connections()[flow];
  (host == flows_.specs()[flow].source ? connection.at_source : connection.at_destination) =
      listener;
}

void Fabric::post(FlowId flow, NodeId host, const WorkRequest& request) {
  change_nic(host, [&](Nic& nic) { nic.endpoints().post(flow, request, now()); });
}

void Fabric::end_flow(FlowId flow, SenderOutcome::State state) {
  for (const NodeId host : {flows_.specs()[flow].destination, flows_.specs()[flow].source}) {
    listen(flow, host, {});
    change_nic(host, [&](Nic& nic) { nic.endpoints().end_flow(flow, state, now()); });
  }
}

void Fabric::change_controller(NodeId host, uint32_t settings) {
  change_nic(host,
             [&](Nic& nic) { nic.endpoints().change_controller(transports_[settings], now()); });
}

void Fabric::set_programs(NodeId host, HostPrograms programs) {
  count_change();
  const uint32_t settings = scenario_.settings_of_node[host];
  transports_[settings] = TransportSettings(scenario_.host(host), programs);
  change_controller(host, settings);
}

void Fabric::reroute() {
  out_of_use_ = outages_.out_of_use(now());
  routes_.recompute(down_with(scenario_.topology, out_of_use_.withdrawn));
  announce_routes();
}

void Fabric::follow_outages() {
  Outages::Links links = outages_.out_of_use(now());
  if (links == out_of_use_) return;
  if (links.withdrawn != out_of_use_.withdrawn) return reroute();
  out_of_use_ = std::move(links);
  announce_routes();
}

void Fabric::plan_outages() {
  outages_ = Outages(scenario_);
  for (const Time time : outages_.changes()) {
    if (time <= now() || !planned_changes_.insert(time).second) continue;
    at(time, [this, time] {
      planned_changes_.erase(time);
      follow_outages();
    });
  }
  if (!outages_.changes().empty()) at(now(), [this] { follow_outages(); });
}

void Fabric::set_dead(NodeId id, bool is_dead) {
  change<Switch>(id, [&](Switch& node) { node.set_dead(is_dead, now()); });
}

void Fabric::announce_routes() {
  routes_.avoid(out_of_use_.avoided.empty() ? std::vector<bool>()
                                            : down_with(scenario_.topology, out_of_use_.avoided));
  fib().forget();
  for (const NodeId id : switches_) switch_node(id).on_routes_changed();
  for (Nic* const nic : hosts_) {
    if (nic->port_count() > 1)
      engine_.alter(nic->id(), [&] { nic->endpoints().on_routes_changed(now()); });
  }
}

void Fabric::send_own(LinkEnd port, const Packet& packet) {
  change<Switch>(port.node, [&](Switch& node) { node.send_own(port.port, packet, now()); });
}

void Fabric::clear_watermarks(LinkEnd port) { switch_node(port.node).clear_watermarks(port.port); }

void Fabric::shrink_idle_queues() {
  for (const NodeId id : switches_) switch_node(id).shrink_idle_queues();
}

void Fabric::reconfigure(NodeId id) {
  count_change();
  routes_.note_new_settings();
  if (scenario_.topology.node(id).is_switch)
    return engine_.alter(id, [&] { switch_node(id).reconfigure(now()); });
  transports_[scenario_.settings_of_node[id]] =
      TransportSettings(scenario_.host(id), transport_of(id).programs);
  change_nic(id, [&](Nic& nic) { nic.reconfigure(now()); });
}

void Fabric::for_each_on_a_link(const std::function<void(LinkEnd, const Packet&)>& visit) const {
  engine_.for_each_in_flight([&](const Actor& to, uint32_t inlet, const Letter& letter) {
    const auto* const node = dynamic_cast<const Node*>(&to);
    if (node != nullptr && inlet < node->port_count())
      visit({node->id(), inlet}, letter.as<Packet>());
  });
}

void Fabric::for_each_frame(const std::function<void(const Packet&)>& visit) const {
  for_each_on_a_link([&](LinkEnd, const Packet& frame) { visit(frame); });
  for (const NodeId id : switches_)
    switch_node(id).for_each_queued(
        [&](PortId, const Packet& frame, const Charge&) { visit(frame); });
  for (const Nic* const nic : hosts_) nic->for_each_held(visit);
}

}  // namespace rocelab
