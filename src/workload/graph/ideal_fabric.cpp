#include "workload/graph/ideal_fabric.h"

#include <algorithm>

namespace rocelab {

IdealFabric::IdealFabric(JobRun& run, std::vector<IdealRoute> routes)
    : run_(run),
      routes_(std::move(routes)),
      flows_(routes_.size()),
      timers_(run.servers().size(), Time::never()) {
  for (const IdealRoute& route : routes_) {
    ports_.resize(std::max<size_t>({ports_.size(), route.out + 1, route.in + 1}));
    for (const IdealRoute::Hop& hop : route.between)
      ports_.resize(std::max<size_t>(ports_.size(), hop.port + 1));
  }
  run.on_stir([this](uint32_t server) { follow_timer(server); });
  for (uint32_t server = 0; server < timers_.size(); ++server) follow_timer(server);
}

bool IdealFabric::run(Time limit, const std::function<bool()>& goes_on) {
  constexpr uint64_t kEventsBetweenAsking = 1 << 18;
  for (uint64_t count = 1; !events_.empty() && events_.top().at < limit; ++count) {
    if (count % kEventsBetweenAsking == 0 && !goes_on()) return false;
    const Event event = events_.top();
    events_.pop();
    handle(event);
  }
  return true;
}

uint64_t IdealFabric::add(Time at, What what, uint32_t id) {
  events_.push({at, ++order_, id, what});
  return order_;
}

void IdealFabric::handle(const Event& event) {
  const auto [now, order, id, what] = event;
  if (what == What::kServed) return on_served(id, now);
  if (what == What::kPortServed) {
    SharedPort& port = ports_[id];
    if (port.event != order) return;
    const auto [served, flow] = port.shares.top();
    port.shares.pop();
    port.served = served;
    port.updated = now;
    const uint64_t before = order_;
    on_served(flow, now);
    if (port.event <= before) plan_port(id);
  } else if (what == What::kTimer) {
    if (timers_[id] != now) return;
    timers_[id] = Time::never();
    run_.servers()[id].on_timer(*this, now);
    follow_timer(id);
  } else if (what == What::kArrived) {
    add(now + routes_[id].back, What::kAcknowledged, id);
    const JobFlow::End end = run_.plan().flows[id].destination;
    run_.servers()[end.server].on_receive(*this, {id, end.index, 1, ++flows_[id].arrived, 0}, now);
    follow_timer(end.server);
  } else {
    const JobFlow::End end = run_.plan().flows[id].source;
    run_.servers()[end.server].on_completion(*this,
                                             {id, end.index, 1, ++flows_[id].acknowledged, 0}, now);
    follow_timer(end.server);
  }
}

void IdealFabric::follow_timer(uint32_t server) {
  const Time next = run_.servers()[server].timer();
  if (next < timers_[server]) add(timers_[server] = next, What::kTimer, server);
}

void IdealFabric::post(FlowId flow, const WorkRequest& request, Time now) {
  if (request.count == 0) return;
  // Half of NCCL's messages are clear-to-send, and they take next to nothing of a link.
  if (std::holds_alternative<NcclSettings>(run_.job().transfers) && is_a_signal(request.size) &&
      flows_[flow].ports_left == 0) {
    for (int64_t left = request.count; left > 0; --left)
      add(now + routes_[flow].there, What::kArrived, flow);
    return;
  }
  flows_[flow].posted.push(request);
  if (flows_[flow].ports_left == 0) serve_next(flow, now);
}

void IdealFabric::serve_next(FlowId flow, Time now) {
  const IdealRoute& route = routes_[flow];
  const Bytes size = flows_[flow].posted.front().size;
  const Bytes on_wire = size + route.overhead * divide_up(size, route.mtu);
  if (route.out_speed == Rate::max()) {
    flows_[flow].ports_left = 1;
    add(now, What::kServed, flow);
    return;
  }
  flows_[flow].ports_left = 2 + static_cast<int>(route.between.size());
  join(route.out, flow, time_to_send(on_wire, route.out_speed), now);
  join(route.in, flow, time_to_send(on_wire, route.in_speed), now);
  for (const IdealRoute::Hop& hop : route.between)
    join(hop.port, flow, time_to_send(on_wire, hop.speed), now);
}

void IdealFabric::SharedPort::catch_up(Time now) {
  if (!shares.empty()) served += (now - updated) / std::ssize(shares);
  updated = now;
}

void IdealFabric::join(uint32_t port, FlowId flow, Duration length, Time now) {
  ports_[port].catch_up(now);
  ports_[port].shares.emplace(ports_[port].served + length, flow);
  plan_port(port);
}

void IdealFabric::plan_port(uint32_t port) {
  SharedPort& shared = ports_[port];
  if (shared.shares.empty()) return;
  const Duration left = std::max(shared.shares.top().first - shared.served, Duration());
  shared.event = add(shared.updated + left * std::ssize(shared.shares), What::kPortServed, port);
}

void IdealFabric::on_served(FlowId flow, Time now) {
  Flow& own = flows_[flow];
  if (--own.ports_left > 0) return;
  add(now + routes_[flow].there, What::kArrived, flow);
  if (--own.posted[0].count == 0) own.posted.pop();
  if (!own.posted.empty()) serve_next(flow, now);
}

}  // namespace rocelab
