#include "run/survey.h"

#include <fmt/format.h>

#include "audit/fabric_audit.h"
#include "core/finding_list.h"
#include "core/shared_work.h"
#include "run/routing_notes.h"
#include "run/step_words.h"
#include "run/usual_links.h"
#include "scenario/graph_job.h"
#include "workload/graph/carrier.h"

namespace rocelab {
namespace {

constexpr size_t kLargestKept = 32;
constexpr size_t kMostSampled = 20'000;
constexpr size_t kFollowedAtOnce = 8192;

std::string ports_set_down(const Scenario& scenario, const PathTrace& trace) {
  std::vector<std::string> names;
  bool is_sonic = false;
  for (const LinkEnd port : trace.switch_ports()) {
    if (scenario.qos_at(port).up) continue;
    names.push_back(scenario.topology.place_name(port));
    is_sonic |= scenario.switch_at(port.node).qos.dialect == Dialect::kSonic;
  }
  if (names.empty()) return {};
  return fmt::format(" The configs leave {} down{}.", some_of(names),
                     is_sonic ? "; SONiC needs admin_status \"up\"" : "");
}

[[noreturn]] void refuse_flow(const FlowSpec& flow, const Position& position, const Routes& routes,
                              const PathTrace& trace) {
  const Scenario& scenario = trace.scenario();
  const std::string& from = scenario.topology.node(flow.source).name;
  const std::string& to = scenario.topology.node(flow.destination).name;
  if (routes.network() == nullptr || routes.shortest().path(flow, false).empty()) {
    throw InputError(
        position, fmt::format("there is no path from host {} to host {}", from, to),
        "Join them through switches, by ports that are not set down. Hosts do not forward." +
            ports_set_down(scenario, trace) + what_configs_disable(scenario, routes));
  }
  throw InputError(position,
                   fmt::format("the switches' configs keep host {} from host {}", from, to),
                   routes.why_apart(flow) + what_configs_disable(scenario, routes) +
                       " 'rocelab audit' on this scenario looks for the cause. To run by shortest "
                       "paths whatever the configs say, set 'forwarding: shortest'.");
}

// Those with a fault, at a host with one, or slow, long or lossy.
std::set<LinkId> links_in_trouble(const Scenario& scenario) {
  const Topology& topology = scenario.topology;
  const UsualLinks usual(scenario, {});
  std::set<LinkId> links;
  for (const Link& link : topology.links()) {
    if (link.cable.speed < usual.speed_of(link.a) || link.cable.loss > 0 ||
        link.cable.mtu != Bytes::max() ||
        !(usual.extra_delay_of(link.a) + usual.extra_delay_of(link.b)).is_zero())
      links.insert(topology.link_id(link.a));
  }
  for (const Fault& fault : scenario.faults)
    for (const LinkId link : scenario.links_of(fault)) links.insert(link);
  for (const HostFault& fault : scenario.host_faults) {
    for (const NodeId host : fault.hosts)
      links.insert(topology.node(host).links.begin(), topology.node(host).links.end());
  }
  return links;
}

std::optional<LinkEnd> first_port_on(const std::set<LinkId>& links, const PlannedJob& planned,
                                     const Topology& topology, const Routes& routes) {
  for (const JobFlow& flow : planned.plan->flows) {
    for (const LinkEnd port : routes.path(routes.with_nics_settled(flow.spec), false))
      if (links.contains(topology.link_id(port))) return port;
  }
  return std::nullopt;
}

// They act on packets, and a job on an ideal network has none.
void note_idle_faults(const Scenario& scenario, const Workload& workload, const Routes& routes,
                      std::vector<Finding>& findings) {
  const auto is_ideal = [](const Traffic& each) {
    return each.job() != nullptr && each.job()->ideal;
  };
  if (std::ranges::none_of(scenario.traffic, is_ideal)) return;
  const std::set<LinkId> links = links_in_trouble(scenario);
  if (links.empty()) return;
  const auto note = [&](const Position& position, const std::string& who) {
    findings.push_back(
        {"input-ignored", Severity::kWarning, to_string(position),
         who + " runs on an ideal network, where faults and links that are slow, "
               "long or lossy have no effect. Remove 'network' to see what they cost."});
  };
  if (std::ranges::all_of(scenario.traffic, is_ideal))
    return note(scenario.traffic[0].position, "All the traffic");
  for (const PlannedJob& planned : workload.jobs) {
    if (!planned.job->ideal) continue;
    if (const std::optional<LinkEnd> port =
            first_port_on(links, planned, scenario.topology, routes))
      note(planned.position, fmt::format("This entry would cross the faulty link {}. But it",
                                         link_ends_in_words(scenario.topology, *port)));
  }
}

struct SurveyedFlow {
  FlowId id;
  FlowSpec spec;
  bool has_paths = false;
};

// One thread must make the whole trace, so the others meanwhile check the paths.
void follow_flows(std::span<SurveyedFlow> flows, const Routes& routes, size_t threads,
                  PathTrace& trace) {
  constexpr size_t kChecks = 32;
  share_tasks(1 + kChecks, flows.size() > kItemsInATask ? threads : 1, [&](size_t task) {
    if (task == 0) {
      for (const SurveyedFlow& flow : flows)
        if (!flow.spec.is_background()) trace.follow_data(flow.spec, routes);
      return;
    }
    for (size_t i = flows.size() * (task - 1) / kChecks; i < flows.size() * task / kChecks; ++i) {
      const FlowSpec& flow = flows[i].spec;
      flows[i].has_paths = !routes.path(flow, false).empty() && !routes.path(flow, true).empty();
    }
  });
}

// Visits each flow in order, once it has been traced and its paths have been checked.
void for_each_followed(const Workload& workload, const Routes& routes, size_t threads,
                       PathTrace& trace,
                       const std::function<void(FlowId, const FlowSpec&)>& visit) {
  std::vector<SurveyedFlow> flows;
  const auto follow = [&] {
    follow_flows(flows, routes, threads, trace);
    for (const auto& [id, flow, has_paths] : flows) {
      if (!has_paths)
        refuse_flow(flow, workload.position_of(id, flow, trace.scenario()), routes, trace);
      visit(id, flow);
    }
    flows.clear();
  };
  workload.for_each([&](FlowId id, const FlowSpec& flow) {
    flows.push_back({id, flow});
    if (flows.size() == kFollowedAtOnce) follow();
  });
  follow();
}

}  // namespace

Survey::Survey(const Scenario& scenario, const Workload& workload, const Routes& routes,
               size_t threads) {
  const Topology& topology = scenario.topology;
  sample.stride = workload.flows / kMostSampled + 1;
  std::multimap<Bytes, FlowId, std::greater<>> by_size;
  PathTrace trace(scenario);
  for_each_followed(workload, routes, threads, trace, [&](FlowId id, const FlowSpec& flow) {
    if (id % sample.stride == 0) sample.flows.push_back(flow);
    first_of_any = std::min(first_of_any, flow.start);
    if (flow.is_background()) return;
    first_start = std::min(first_start, flow.start);
    if (flow.is_lasting) return;
    total_bytes += static_cast<double>(flow.size.count());
    const Rate speed =
        topology.cable_at({flow.source, routes.port_for(flow.source, flow, false).value_or(0)})
            .speed;
    const Bytes size = std::min(flow.size, bytes_sent_in(kLongestRun, speed));
    soonest_end = std::max(soonest_end, flow.start + time_to_send(size, speed));
    if (by_size.size() == kLargestKept && flow.size <= by_size.rbegin()->first) return;
    by_size.emplace(flow.size, id);
    if (by_size.size() > kLargestKept) by_size.erase(std::prev(by_size.end()));
  });
  // A collective inside one server has no flows.
  for (const PlannedJob& planned : workload.jobs)
    first_start = std::min(first_start, planned.job->start);
  for (const auto& [size, id] : by_size) largest.push_back(id);
  findings = audit_flows(trace);
  note_idle_faults(scenario, workload, routes, findings);
  for (Finding& note : routing_notes(scenario, routes, sample.flows))
    findings.push_back(std::move(note));
}

}  // namespace rocelab
