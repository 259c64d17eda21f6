#include "fabric/fabric.h"

#include <algorithm>

#include "cc/builtin.h"
#include "fabric/baseline.h"

namespace rocelab {

Fabric::Fabric(const Scenario& scenario, const std::vector<FlowSpec>& flows, Routes& routes,
               std::span<const HostPrograms> programs, Observers observers)
    : scenario_(scenario),
      flows_(flows),
      routes_(routes),
      steady_rate_(steady_rate()),
      connections_(flows.size()) {
  for (size_t index = 0; index < programs.size(); ++index) {
    transports_.emplace_back(scenario.host_settings[index], programs[index]);
    datagram_transports_.push_back(
        Transport::for_datagrams(scenario.host_settings[index], *steady_rate_));
  }
  Baselines baselines(scenario, routes, transports_);
  for (FlowId flow = 0; flow < flows.size(); ++flow) {
    const FlowSpec& spec = flows[flow];
    connections_[flow].baseline = baselines.of(spec);
    connections_[flow].responder.set_ack_tos(
        scenario.host(spec.destination).tos_of_acks(transport_of(spec.source).tos_of(spec)));
  }
  add_nodes({scenario, flows, routes, telemetry_, signals_, observers});
  start_engine();
}

void Fabric::add_nodes(const Surroundings& around) {
  const Topology& topology = scenario_.topology;
  std::vector<std::vector<FlowId>> flows_from(topology.nodes().size());
  for (FlowId flow = 0; flow < around.flows.size(); ++flow) {
    flows_from[around.flows[flow].source].push_back(flow);
  }
  for (NodeId id = 0; id < topology.nodes().size(); ++id) {
    if (topology.node(id).is_switch) {
      auto node = std::make_unique<Switch>(id, around);
      switches_.push_back(node.get());
      nodes_.push_back(std::move(node));
    } else {
      std::vector<FlowId>& flows = flows_from[id];
      std::ranges::stable_sort(flows, {}, [&](FlowId flow) { return around.flows[flow].start; });
      auto node = std::make_unique<Host>(id, around, transport_of(id),
                                         datagram_transports_[scenario_.settings_of_node[id]],
                                         connections_, std::move(flows));
      hosts_.push_back(node.get());
      nodes_.push_back(std::move(node));
    }
  }
}

void Fabric::start_engine() {
  Duration lookahead = Duration::max();
  for (const Link& link : scenario_.topology.links()) {
    nodes_[link.a.node]->connect(link.a.port, *nodes_[link.b.node], link.b.port);
    nodes_[link.b.node]->connect(link.b.port, *nodes_[link.a.node], link.a.port);
    lookahead = std::min({lookahead, scenario_.flight_time(link.a), scenario_.flight_time(link.b)});
  }
  std::vector<Actor*> actors;
  actors.reserve(nodes_.size());
  for (const auto& node : nodes_) actors.push_back(node.get());
  engine_.emplace(std::move(actors), 2 * scenario_.topology.links().size(), lookahead);
}

void Fabric::at(Time time, std::function<void()> command) {
  commands_.emplace(std::max(time, now()), std::move(command));
}

void Fabric::impair(LinkEnd port, const Impairment& impairment) {
  engine_->alter(port.node, [&] { nodes_[port.node]->impair(port.port, impairment, now()); });
}

void Fabric::set_receiver_fault(NodeId host, const ReceiverFault& fault) {
  engine_->alter(host, [&] { static_cast<Host&>(*nodes_[host]).set_receiver_fault(fault, now()); });
}

void Fabric::add_rank(const RankPlan& plan) {
  Rank& rank = ranks_.emplace_back(plan);
  for (const auto& [ends, side] :
       {std::pair(&rank.inputs(), &Connection::input), {&rank.outputs(), &Connection::output}}) {
    for (Rank::End& end : *ends) {
      const FlowSpec& flow = flows_[end.flow];
      end.packets_a_chunk = transport_of(flow.source).messages_of(flow).packets_a_message();
      connections_[end.flow].*side = &end;
    }
  }
  engine_->alter(plan.host, [&] { static_cast<Host&>(*nodes_[plan.host]).add_rank(rank); });
}

void Fabric::change_controller(NodeId host, uint32_t settings) {
  engine_->alter(host, [&] {
    static_cast<Host&>(*nodes_[host]).change_controller(transports_[settings], now());
  });
}

void Fabric::reroute() {
  std::vector<bool> link_is_down;
  for (const Link& link : scenario_.topology.links()) {
    link_is_down.push_back(nodes_[link.a.node]->ports()[link.a.port].impairment.down);
  }
  routes_.recompute(link_is_down);
  for (Host* const host : hosts_) {
    engine_->alter(host->id(), [&] { host->on_routes_changed(now()); });
  }
}

bool Fabric::step(Time limit) {
  const Time next_command = commands_.empty() ? Time::never() : commands_.begin()->first;
  if (engine_->next_event() < std::min(limit, next_command)) {
    engine_->run_window(std::min(limit, next_command));
    return true;
  }
  if (next_command >= limit) return false;
  engine_->skip_to(next_command);
  commands_.extract(commands_.begin()).mapped()();
  return true;
}

}  // namespace rocelab
