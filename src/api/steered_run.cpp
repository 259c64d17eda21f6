#include "api/steered_run.h"

#include <fmt/format.h>

#include "api/run.h"
#include "fabric/faults.h"
#include "formats/scenario/skip.h"
#include "report/provenance.h"
#include "run/collect.h"

namespace rocelab {
namespace {

Time whole_nanoseconds(Time time) { return Time(Duration::from_ns(time.ns())); }

}  // namespace

SteeredRun::SteeredRun(LoadedScenario loaded, bool records_series)
    : loaded_(std::make_shared<LoadedScenario>(
          with_own_settings(with_every_packet(std::move(loaded), "a session")))),
      names_(loaded_->scenario.topology),
      simulation_(loaded_->scenario),
      nodes_(loaded_->scenario, simulation_.fabric()) {
  if (records_series) simulation_.record_series();
  if (simulation_.first_start() != Time::never())
    start_ = whole_nanoseconds(simulation_.first_start());
  advance(start_, {});
}

void SteeredRun::advance(Time until, const ProgressWatcher& watcher) {
  has_ended_ = !simulation_.advance(until, watcher);
  // The watcher may have stopped it between two nanoseconds.
  if (!has_ended_ && now() != whole_nanoseconds(now()))
    has_ended_ = !simulation_.advance(whole_nanoseconds(now()) + 1_ns);
}

void SteeredRun::stop() {
  if (!has_ended_) loaded_->scenario.stop = now();
  advance(Time::never(), {});
}

Results SteeredRun::ports_so_far(std::string_view nodes) const {
  const Topology& topology = scenario().topology;
  std::set<NodeId> ids;
  for (const NodeId id : names_.nodes(nodes.empty() ? "*" : nodes, {"nodes"})) ids.insert(id);
  Results results;
  for (const NodeId id : ids) {
    for (PortId port = 0; port < topology.node(id).links.size(); ++port)
      results.ports.push_back(
          port_result(scenario(), simulation_.fabric(), {id, port}, start_, now()));
  }
  return results;
}

Bytes SteeredRun::queued_at(LinkEnd port) const {
  if (!scenario().topology.node(port.node).is_switch) return {};
  return simulation_.fabric().switch_at(port.node).queued_at(port.port);
}

void SteeredRun::running_flows(RowSink& sink) const {
  const Fabric& fabric = simulation_.fabric();
  const Topology& topology = scenario().topology;
  std::map<FlowId, const Sender*> senders;
  for (const Nic* const nic : fabric.hosts())
    nic->scheduler().for_each_sender(
        [&](const Sender& sender) { senders[sender.flow()] = &sender; });
  sink.name_columns(
      "id,src,dst,size_bytes,start_ns,delivered_bytes,rate_limit_gbps,cnps,retransmitted_packets");
  for (const auto& [id, sender] : senders) {
    const FlowSpec& spec = fabric.flows().specs()[id];
    if (spec.is_background()) continue;
    const SenderOutcome outcome = sender->outcome(now());
    sink.add({id, topology.node(spec.source).name, topology.node(spec.destination).name,
              only_if(spec.size != kEndless, spec.size.count()), spec.start.ns(),
              fabric.flows().connections()[id].receiver().delivered().count(),
              outcome.last_rate.gbps(), outcome.cnps, outcome.retransmitted_packets});
  }
}

std::vector<std::string> SteeredRun::apply(std::string_view text) {
  const TextFile file{fmt::format("change {}", ++changes_), std::string(text)};
  if (has_ended_)
    throw InputError({file.path}, "the run has ended", "Apply changes while step() returns true.");
  Scenario& own = loaded_->scenario;
  Fabric& fabric = simulation_.fabric();
  Inputs inputs;
  MidRunChange change = read_mid_run_change(file, now(), names_, *loaded_, inputs);
  has_ended_ = !simulation_.run_due_commands();
  if (has_ended_) return {"A controller failed at this instant, so the change was not made."};
  change_switches(change);
  simulation_.controllers().replace(change.controllers, fabric);
  for (auto& [id, host] : change.controllers)
    own.host_settings[own.settings_of_node[id]].controller = std::move(host.controller);
  simulation_.controllers().schedule(change.commands, fabric);
  std::ranges::move(change.commands, std::back_inserter(own.commands));
  own.faults.insert(own.faults.end(), change.faults.begin(), change.faults.end());
  if (!change.faults.empty())
    schedule_faults_from(own, own.faults.size() - change.faults.size(), fabric);
  for (const HostFault& fault : change.host_faults)
    schedule_fault(own, own.host_faults.emplace_back(fault), fabric);
  fabric.count_change();
  has_ended_ = !simulation_.run_due_commands();

  const std::set<std::string> of_programs = simulation_.controllers().take_warnings();
  std::vector<std::string> warnings(of_programs.begin(), of_programs.end());
  for (const Remark& remark : inputs.remarks()) {
    warnings.push_back(remark.message);
    loaded_->inputs.remark(remark.position, remark.message, remark.code);
  }
  return warnings;
}

// If one switch's buffer cannot hold its new settings, the others get their old ones back.
void SteeredRun::change_switches(MidRunChange& change) {
  std::vector<std::pair<NodeId, SwitchSettings>> before;
  try {
    for (auto& [id, changed] : change.switches) {
      SwitchSettings old = scenario().switch_at(id);
      nodes_.change_switch(id, std::move(changed.settings));
      before.emplace_back(id, std::move(old));
    }
  } catch (const InputError&) {
    for (; !before.empty(); before.pop_back())
      nodes_.change_switch(before.back().first, std::move(before.back().second));
    throw;
  }
  for (auto& [id, changed] : change.switches)
    loaded_->nvue_configs[scenario().settings_of_node[id]] = std::move(changed.nvue);
}

Results SteeredRun::finish() {
  has_ended_ = true;
  Results results = simulation_.finish();
  warn_of_captures(scenario(), results);
  // A result that was steered is not the one that its scenario's origin records.
  if (changes_ > 0) loaded_->origin.reset();
  add_input_findings(*loaded_, results);
  return results;
}

}  // namespace rocelab
