#include "run/collect.h"

#include <algorithm>
#include <array>
#include <limits>

#include "core/digest.h"
#include "core/shared_work.h"

namespace rocelab {
namespace {

// A run whose flows are all over ended with the last of them, however long its links took to drain.
void find_end(Time now, Results& results) {
  Time last_end = results.start;
  bool all_over = true;
  for (const FlowResult& flow : results.flows) {
    all_over &= flow.started() && flow.outcome.state != SenderOutcome::State::kRunning;
    last_end = std::max(last_end, flow.outcome.end);
  }
  for (const CollectiveResult& collective : results.collectives) {
    // One of NCCL's has no flows of its own that would tell.
    all_over &= collective.job->method == Collective::Method::kNccl ? collective.time.has_value()
                                                                    : !collective.has_plans;
    last_end = std::max(last_end, collective.end);
  }
  for (const JobResult& job : results.jobs) {
    all_over &= job.is_finished;
    last_end = std::max(last_end, job.real.end);
  }
  if (all_over && results.ending != Ending::kControllerFault) results.ending = Ending::kFlowsOver;
  results.end = all_over ? last_end : std::max(now, results.start);
}

std::vector<QosCounters> pauses_of_host(const Port& port, Time end) {
  std::vector<QosCounters> rows;
  for (uint8_t index = 0; index < kPriorities; ++index) {
    QosCounters row;
    row.index = index;
    row.pauses_received = port.pause.tally(index, end);
    row.pauses_sent = port.asked_pause.tally(index, end);
    if (row.pauses_received.frames + row.pauses_sent.frames > 0) rows.push_back(row);
  }
  return rows;
}

// Percentile p is element floor(p n) of the sorted values, as in the HPCC paper's analysis.
std::optional<Percentiles> percentiles_of(std::vector<double> values) {
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  const auto at = [&](size_t percent) { return values[values.size() * percent / 100]; };
  return Percentiles{at(50), at(95), at(99)};
}

std::pair<Percentiles, Percentiles> bounds_of(const std::vector<double>& finished,
                                              const std::vector<double>& so_far) {
  std::vector<double> least = finished;
  least.insert(least.end(), so_far.begin(), so_far.end());
  std::vector<double> most = finished;
  most.resize(least.size(), std::numeric_limits<double>::infinity());
  return {percentiles_of(std::move(least)).value_or(Percentiles()),
          percentiles_of(std::move(most)).value_or(Percentiles())};
}

void add_up_flows(const Results& results, Totals& totals) {
  std::vector<double> slowdowns;
  slowdowns.reserve(results.flows.size());
  std::vector<double> unfinished;
  Bytes delivered;
  double started = 0;
  double sum = 0;
  double sum_of_squares = 0;
  for (const FlowResult& flow : results.flows) {
    if (flow.is_sized() && !flow.finished() && flow.spec.start < results.end)
      unfinished.push_back(flow.started() ? std::max(1.0, flow.slowdown()) : 1);
    if (!flow.started()) continue;
    if (flow.has_slowdown()) slowdowns.push_back(flow.slowdown());
    totals.finished_flows += flow.finished() ? 1 : 0;
    delivered += flow.delivered;
    totals.controlled_flows += flow.outcome.controller_acted ? 1 : 0;
    totals.cnps += flow.outcome.cnps;
    totals.retransmitted_packets += flow.outcome.retransmitted_packets;
    totals.timeouts += flow.outcome.timeouts;
    if (flow.spec.is_lasting) continue;
    const double goodput = flow.goodput().gbps();
    started += 1;
    sum += goodput;
    sum_of_squares += goodput * goodput;
  }
  totals.unfinished_flows = std::ssize(unfinished);
  if (!unfinished.empty()) totals.slowdown_bounds = bounds_of(slowdowns, unfinished);
  totals.slowdown = percentiles_of(std::move(slowdowns));
  totals.goodput = rate_of(delivered, results.end - results.start);
  if (sum > 0) totals.fairness = std::min(1.0, sum * sum / (started * sum_of_squares));
}

void keep_closer(std::optional<Closest>& closest, const Closest& other) {
  const auto closeness = [](const Closest& region) {
    return ratio(region.fill.peak, std::max(region.fill.threshold, 1_B));
  };
  if (other.fill.peak.is_zero() || other.fill.threshold == Bytes::max()) return;
  if (!closest || closeness(other) > closeness(*closest)) closest = other;
}

void add_up_ports(const Results& results, Totals& totals) {
  for (const PortResult& port : results.ports) {
    totals.packet_hops += port.sent.frames - port.events.lost_on_link.frames;
    totals.drops += port.drops();
    totals.buffer_drops += port.events.buffer_drops.frames;
    totals.pause_frames += port.events.pauses_sent;
    totals.paused = std::max(totals.paused, port.paused);
    totals.ecn_marks += port.events.ecn_marks;
    for (const QosCounters& row : port.qos) {
      keep_closer(totals.closest_to_mark,
                  {port.end, row.index, false, {row.queue_fill.peak, row.ecn.min}});
      keep_closer(row.lossless ? totals.closest_to_pause : totals.closest_to_drop,
                  {port.end, row.index, true, row.group_fill});
      keep_closer(totals.closest_to_drop, {port.end, row.index, false, row.queue_fill});
    }
    if (port.queue.is_busier_than(totals.queue)) {
      totals.queue = port.queue;
      totals.busiest_port = port.end;
    }
  }
}

std::string digest_of(const Results& results) {
  Digest digest;
  for (const FlowResult& flow : results.flows) {
    const SenderOutcome& outcome = flow.outcome;
    digest.add({flow.spec.source, flow.spec.destination, flow.spec.size.count(),
                flow.spec.start.since_zero().ps(), flow.lifetime().ps(), flow.delivered.count(),
                static_cast<int64_t>(outcome.state), static_cast<int64_t>(outcome.limited_by),
                outcome.cnps, outcome.retransmitted_packets, outcome.timeouts});
  }
  for (const PortResult& port : results.ports) {
    digest.add({port.sent.frames, port.sent.bytes.count(), port.received.frames,
                port.received.bytes.count(), port.drops(), port.events.ecn_marks,
                port.events.pauses_sent, port.paused.ps(), port.queue.mean.count(),
                port.queue.max.count()});
  }
  // What NVLink adds shows in no flow.
  for (const CollectiveResult& collective : results.collectives) {
    if (collective.job->rails > 1 || collective.choice)
      digest.add({collective.end.since_zero().ps()});
  }
  for (const JobResult& job : results.jobs)
    digest.add({job.real.end.since_zero().ps(), job.real.steps});
  return digest.text();
}

}  // namespace

PortResult port_result(const Scenario& scenario, const Fabric& fabric, LinkEnd place, Time start,
                       Time end) {
  const Node& node = fabric.node(place.node);
  const Port& port = node.ports()[place.port];
  const Wire& wire = node.wire(place.port);
  PortResult result;
  result.end = place;
  result.sent = wire.sent;
  result.received = node.received(place.port);
  result.events = port.events;
  result.utilization = std::min(1.0, ratio(rate_of(wire.bytes_on_wire(), end - start),
                                           scenario.topology.cable_at(place).speed));
  result.paused = port.pause.total(end);
  result.paused_at_end = port.pause.stopped() != 0;
  if (!scenario.topology.node(place.node).is_switch) {
    result.qos = pauses_of_host(port, end);
    return result;
  }
  const SwitchView view = fabric.switch_at(place.node);
  result.qos = view.qos_counters(place.port, end);
  result.cause_of_pauses = view.cause_of_pauses(place.port);
  result.queue = view.busiest_queue(place.port, start, end);
  result.headroom = view.plan().ports[place.port].headroom;
  result.overflow = view.overflow_at(place.port);
  return result;
}

void collect(const Scenario& scenario, const Fabric& fabric, Time now, Results& results) {
  find_end(now, results);
  std::vector<PortResult>& ports = results.ports;
  const size_t count = 2 * scenario.topology.links().size();
  const size_t threads = count > kItemsInATask ? fabric.engine().shards() : 1;
  ports.reserve(count);
  share_page_faults(std::as_writable_bytes(std::span(ports.data(), count)), threads);
  for (NodeId id = 0; id < scenario.topology.nodes().size(); ++id) {
    for (PortId port = 0; port < scenario.topology.node(id).links.size(); ++port)
      ports.emplace_back().end = {id, port};
  }
  share_items(count, threads, [&](size_t index) {
    ports[index] = port_result(scenario, fabric, ports[index].end, results.start, results.end);
  });
  // Each writes only what the others neither read nor write.
  const std::array<std::function<void()>, 3> sums{[&] { add_up_ports(results, results.totals); },
                                                  [&] { results.digest = digest_of(results); },
                                                  [&] { add_up_flows(results, results.totals); }};
  share_tasks(sums.size(), threads, [&](size_t index) { sums[index](); });
}

}  // namespace rocelab
