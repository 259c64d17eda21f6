#include "api/live_simulation.h"

#include <fmt/format.h>

#include "audit/fabric_audit.h"
#include "formats/scenario/skip.h"
#include "run/diagnose.h"

namespace rocelab {
namespace {

constexpr FlowId kBlock = FlowTable::kBlockSize;
// A block is used again only when all its flows are over, so there are many more than may be open.
constexpr size_t kMostIds = 16 * LiveSimulation::kMostOpen;
constexpr size_t kMostNoted = 100;

}  // namespace

LiveSimulation::LiveSimulation(LoadedScenario loaded, FrameObserver* frames,
                               const CompleteHost& complete)
    : OwnedScenario{with_own_settings(with_every_packet(std::move(loaded), "a lab"), complete)},
      Simulation(loaded_.scenario, 1, {kMostIds, frames}),
      nodes_(loaded_.scenario, fabric_),
      first_id_(static_cast<FlowId>((workload_.flows / kBlock + 1) * kBlock)),
      next_id_(first_id_) {
  if (controllers_.fault()) throw *controllers_.fault();
  controllers_.contain_faults();
  for (Nic* const nic : fabric_.hosts()) nic->keep_counters();
  if (workload_.flows > 0) begin_series(survey_.first_of_any);
  if (scenario_.stop != Time::never())
    fabric_.at(scenario_.stop, [this] { stop_scenario_traffic(); });
  feed_.feed();
}

void LiveSimulation::begin_series(Time origin) {
  series_.emplace(scenario_, survey_, workload_.queue_pairs, fabric_, origin);
}

void LiveSimulation::stop_scenario_traffic() {
  feed_.stop();
  for (FlowId flow = 0; flow < workload_.flows; ++flow) {
    if (fabric_.flows().has(flow)) fabric_.end_flow(flow, SenderOutcome::State::kRunning);
  }
}

bool LiveSimulation::step(Time limit) {
  const bool did_something = fabric_.step(limit);
  if (!did_something) fabric_.skip_to(limit);
  feed_.feed();
  controllers_.recover(fabric_);
  deadlocks_.look_if_due();
  return did_something;
}

FlowId LiveSimulation::open(Opening opening) {
  if (open_.size() == kMostOpen)
    throw std::length_error(fmt::format("the lab has {} queue pairs open already", kMostOpen));
  if (!series_) begin_series(fabric_.now());
  const FlowId flow = take_id();
  opening.spec.start = fabric_.now();
  opening.spec.tos = opening.own.source.tos;
  Record* const record = opening.has_result ? &records_.emplace_back() : nullptr;
  if (record != nullptr) {
    record->needs_payload = opening.own.kind == &kPassthrough;
    follow(flow, *record);
  }
  fabric_.open_flow(flow, opening.spec, opening.own, opening.out, opening.back);
  open_.insert({flow, {std::move(opening), record}});
  return flow;
}

FlowId LiveSimulation::take_id() {
  if (next_id_ % kBlock == 0) {
    forget_closed_flows();
    fabric_.shrink_idle_queues();
    FlowId first = first_id_;
    while (fabric_.flows().has(first)) {
      first += kBlock;
      if (first + kBlock > kMostIds + workload_.flows)
        throw std::length_error("the lab has too many tests running");
    }
    next_id_ = first;
  }
  return next_id_++;
}

// A frame may outlive its flow, and must then find it as it was.
void LiveSimulation::forget_closed_flows() {
  const std::set<size_t>& known = fabric_.flows().blocks();
  std::set<size_t> unused(known.lower_bound(first_id_ / kBlock), known.end());
  for (const auto& entry : open_) unused.erase(entry.first / kBlock);
  if (unused.empty()) return;
  fabric_.for_each_frame([&](const Packet& frame) { unused.erase(frame.flow / kBlock); });
  for (const size_t block : unused) fabric_.forget_flows(block);
  fabric_.reroute();  // Switches remember flows by their ids.
}

// The newest take the places of those that are over.
void LiveSimulation::follow(FlowId flow, Record& record) {
  constexpr size_t kMostTracks = 64;
  if (followed_.size() == kMostTracks) {
    const auto over = std::ranges::find_if(followed_, &Record::is_closed);
    if (over == followed_.end()) return;
    (*over)->track.reset();
    followed_.erase(over);
  }
  record.track = std::make_unique<FlowTrack>(series_->grid());
  fabric_.follow(flow, *record.track);
  followed_.push_back(&record);
}

// As if it had been asked for just what it has delivered.
FlowResult LiveSimulation::result_of(FlowId flow) const {
  const Opening& opening = open_.at(flow).opening;
  const Connection& connection = fabric_.flows().connections()[flow];
  const TransportSettings& transport = *connection.own->resolved;
  // Only its sender knows how much of a real flow was new payload.
  FlowResult result{opening.spec,
                    connection.outcome_at(fabric_.now()),
                    {},
                    std::max(connection.receiver().delivered(), connection.acked_so_far())};
  result.spec.chunk = {};
  result.spec.size = std::max(result.delivered, 1_B);
  const FlowBaseline alone = fabric_.baselines().along(
      result.spec, transport, opening.out, opening.back, opening.out_in, opening.back_in);
  const int64_t rounds = transport.messages_of(result.spec).messages() / transport.nic.send_depth;
  const Duration by_any_path =
      IdealTimes(scenario_, fabric_.baselines(), routes_)
          .of({result.spec, transport, alone.completion, result.outcome.changed_path});
  result.ideal = std::max(by_any_path, alone.base_rtt * rounds);
  return result;
}

void LiveSimulation::close(FlowId flow) {
  Record* const record = open_.at(flow).record;
  fabric_.end_flow(flow, SenderOutcome::State::kFinished);
  if (record != nullptr) {
    record->result = result_of(flow);
    record->is_closed = true;
    fabric_.flows().connections()[flow].track = nullptr;
  }
  open_.erase(flow);
  if (open_.empty()) fabric_.shrink_idle_queues();
  if (records_.size() - std::min(records_.size(), open_.size()) <= kMostRemembered) return;
  const auto oldest = std::ranges::find_if(records_, &Record::is_closed);
  followed_.remove(&*oldest);
  records_.erase(oldest);
}

void LiveSimulation::note_command(std::string node, std::string line) {
  if (commands_.size() == kMostNoted) commands_.erase(commands_.begin());
  commands_.push_back({fabric_.now(), std::move(node), std::move(line)});
}

void LiveSimulation::note_fault(NodeId node, const Finding& finding) {
  if (faults_.size() == kMostNoted) faults_.erase(faults_.begin());
  faults_.push_back({{fabric_.now(), node, finding.code}, finding});
}

std::vector<Finding> LiveSimulation::troubles() const {
  std::vector<Finding> found;
  for (const ControllerFault& fault : controllers_.contained()) {
    const ControllerFault::Place place{.nic = fault.place().nic, .time = fault.place().time};
    found.push_back(describe_fault(scenario_, {}, {fault.kind(), place, fault.what()}));
    found.back().message += " That NIC has gone back to its own DCQCN.";
  }
  return found;
}

void LiveSimulation::add_own_flows(Results& results) {
  for (const auto& [flow, open] : open_) {
    if (open.record == nullptr) continue;
    open.record->result = result_of(flow);
    if (!open.record->result.finished()) open.record->result.spec.size = kEndless;
  }
  std::vector<FlowResult> flows(results.flows.begin(), results.flows.end());
  if (flows.empty() && !records_.empty()) results.start = records_.front().result.spec.start;
  for (const Record& record : records_) {
    if (record.needs_payload && record.result.delivered.is_zero()) continue;
    if (record.track != nullptr) series_->adopt(static_cast<FlowId>(flows.size()), *record.track);
    flows.push_back(record.result);
    results.start = std::min(results.start, record.result.spec.start);
  }
  results.flows = FlowLog(flows.size());
  results.flows.put(0, flows);
}

Results LiveSimulation::results() {
  Results results = gather(Ending::kStopTime, fabric_.now());
  add_own_flows(results);
  results.commands = commands_;
  // By the configuration as it is now.
  PathTrace trace(scenario_);
  for (const FlowResult& flow : results.flows) trace.follow_data(flow.spec, routes_);
  survey_.findings = audit_flows(trace);
  std::ranges::move(troubles(), std::back_inserter(survey_.findings));
  for (const ControllerFault& fault : controllers_.contained())
    results.survived_faults.push_back({fault.place().time, fault.place().nic, code_of(fault)});
  for (const auto& [fault, finding] : faults_) {
    results.survived_faults.push_back(fault);
    survey_.findings.push_back(finding);
  }
  applications_.run_on_ideal_fabrics(fabric_.now(), [] { return true; });
  conclude(fabric_.now(), results);
  return results;
}

}  // namespace rocelab
