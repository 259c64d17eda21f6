#include "fabric/server_bus.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "scenario/graph_job.h"

namespace rocelab {
namespace {

struct BusCompletion {
  int64_t total;
  int32_t count;
  FlowId flow;
  uint32_t listener;
  bool is_own_request;
};

BusCompletion over_the_bus(const Completion& done, bool is_own_request) {
  return {done.total, static_cast<int32_t>(done.count), done.flow, done.index, is_own_request};
}

}  // namespace

std::vector<std::vector<NodeId>> buses_of(const Scenario& scenario) {
  std::map<NodeId, NodeId> joined_to;
  const auto root_of = [&](NodeId host) {
    for (joined_to.try_emplace(host, host); joined_to[host] != host;) host = joined_to[host];
    return host;
  };
  for (const Traffic& traffic : scenario.traffic) {
    const GraphJob* const job = traffic.job();
    if (job == nullptr || job->ideal || !job->uses_bus()) continue;
    for (size_t server = 0; server < job->servers(); ++server) {
      const std::vector<NodeId> hosts = job->hosts_of_server(server);
      const bool joins_all = scenario.skip == Skip::kSteady && !joined_to.empty();
      const NodeId root = root_of(joins_all ? joined_to.begin()->first : hosts[0]);
      for (const NodeId host : hosts) joined_to[root_of(host)] = root;
    }
  }
  std::map<NodeId, size_t> bus_of_root;
  std::vector<std::vector<NodeId>> buses;
  for (const auto& entry : joined_to) {
    const auto [bus, is_new] = bus_of_root.try_emplace(root_of(entry.first), buses.size());
    (is_new ? buses.emplace_back() : buses[bus->second]).push_back(entry.first);
  }
  return buses;
}

void ServerBus::Lane::send(const auto& content, Time now) {
  last = std::max(now + kBusLatency, last + 1_ps);
  if (detour == nullptr) return to.inbox->post(last, to.inlet, content);
  Engine::Lifted lifted{last, actor, {stamp_of(last, inlet), {}}};
  lifted.letter.fill(content);
  detour->send(lifted);
}

void ServerBus::Relay::on_completion(Verbs& /*verbs*/, const Completion& done, Time now) {
  lane.send(over_the_bus(done, true), now);
}

void ServerBus::Relay::on_receive(Verbs& /*verbs*/, const Completion& done, Time now) {
  lane.send(over_the_bus(done, false), now);
}

void ServerBus::add_host(NodeId host, uint32_t doorbell, Engine& engine) {
  const auto inlet = static_cast<uint32_t>(hosts_.size());
  hosts_.push_back(host);
  doorbells_.push_back({engine.address_of(id_, host, doorbell), host, doorbell});
  relays_.emplace_back(Lane{engine.address_of(host, id_, inlet), id_, inlet});
}

uint32_t ServerBus::add_application(Application& application) {
  const auto number = static_cast<uint32_t>(applications_.size());
  if (number == timers_.capacity()) timers_.double_capacity();
  applications_.push_back(&application);
  follow_timer(number);
  arm();
  return number;
}

void ServerBus::divert(BusDetour* detour) {
  for (Lane& lane : doorbells_) lane.detour = detour;
  for (Relay& one : relays_) one.lane.detour = detour;
}

size_t ServerBus::inlet_of(NodeId host) const {
  return static_cast<size_t>(std::ranges::lower_bound(hosts_, host) - hosts_.begin());
}

Listener ServerBus::relay(NodeId host, uint32_t application, uint32_t index) {
  listeners_.emplace_back(application, index);
  return {&relays_[inlet_of(host)], static_cast<uint32_t>(listeners_.size() - 1)};
}

void ServerBus::post(FlowId flow, const WorkRequest& request, Time now) {
  doorbells_[inlet_of(flows_[flow].source)].send(
      Doorbell{request.size, request.count, flow, request.is_last}, now);
}

void ServerBus::run(Span span, std::span<const Letter> letters) {
  const auto on_letter = [&](const Letter& letter, Time now) {
    const auto& told = letter.as<BusCompletion>();
    const auto [application, index] = listeners_[told.listener];
    Listener{applications_[application]}.tell(*this, {told.flow, index, told.count, told.total, 0},
                                              told.is_own_request, now);
    follow_timer(application);
    arm();
  };
  merge(span, letters, on_letter, [&](uint32_t /*slot*/, Time now) {
    while (timers_.earliest() <= now) {
      const uint32_t application = timers_.next_due(0, now);
      applications_[application]->on_timer(*this, now);
      follow_timer(application);
    }
    arm();
  });
}

bool ServerBus::has_plans(Time now) const {
  return timers_.earliest() != Time::never() ||
         std::ranges::any_of(doorbells_, [&](const Lane& lane) { return lane.last >= now; }) ||
         std::ranges::any_of(relays_, [&](const Relay& one) { return one.lane.last >= now; });
}

}  // namespace rocelab
