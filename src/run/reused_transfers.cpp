#include "run/reused_transfers.h"

namespace rocelab {

bool is_reusable(const GraphJob& job, const Scenario& scenario) {
  return scenario.skip == Skip::kSteady && std::holds_alternative<NcclSettings>(job.transfers);
}

ReusedTransfers::ReusedTransfers(const Scenario& scenario, const Workload& workload, Fabric& fabric)
    : scenario_(scenario), fabric_(fabric) {
  for (size_t entry = 0; entry < workload.entries.size(); ++entry) {
    const GraphJob* const job = scenario.traffic[entry].job();
    if (job != nullptr && is_reusable(*job, scenario)) continue;
    for (size_t at = 0; at < workload.entries[entry].listed.size(); ++at)
      others_.push_back(workload.entries[entry].first + static_cast<FlowId>(at));
  }
}

uint32_t ReusedTransfers::number_of(LinkEnd port) const {
  const LinkId link = scenario_.topology.link_id(port);
  return 2 * link + (scenario_.topology.links()[link].a == port ? 0 : 1);
}

void ReusedTransfers::follow_epoch() {
  if (std::exchange(epoch_of_ways_, epoch()) == epoch()) return;
  ways_.forget();
  find_others();
}

// Flows that are drawn as the run goes may take any way between their hosts.
void ReusedTransfers::find_others() {
  const Topology& topology = scenario_.topology;
  has_others_.assign(2 * topology.links().size(), false);
  for (const FlowId flow : others_) {
    if (!fabric_.flows().has(flow)) continue;
    for (const FlowWays::Crossing& crossing :
         ways_.crossings_of(fabric_.flows().specs()[flow], false, true))
      has_others_[number_of(crossing.port)] = true;
  }
  for (const Traffic& traffic : scenario_.traffic) {
    const auto* const drawn = std::get_if<Poisson>(&traffic.pattern);
    if (drawn == nullptr) continue;
    const std::set<NodeId> hosts(drawn->hosts.begin(), drawn->hosts.end());
    const auto is_open = [&](LinkEnd end) {
      return topology.node(end.node).is_switch || hosts.contains(end.node);
    };
    for (const Link& link : topology.links()) {
      if (is_open(link.a) && is_open(link.b))
        has_others_[number_of(link.a)] = has_others_[number_of(link.b)] = true;
    }
  }
}

std::string_view ReusedTransfers::obstacle_at(LinkEnd port) {
  const Node& node = fabric_.node(port.node);
  const Impairment& fault = node.ports()[port.port].impairment;
  if (node.wire(port.port).tapped) return "a capture needs every packet";
  // A sample can miss a lost last packet, which is rare and costs a whole timeout.
  if (fault.loses_at_random()) return "a link loses packets at random";
  if (fault.carries_nothing()) return "a link is down, and still in use";
  return has_logged_pauses_ ? "the log of pauses needs every packet" : std::string_view();
}

Footprint ReusedTransfers::footprint_of(const TransferLoad& load, FlowId first_flow) {
  if (!is_allowed_) return {.obstacle = "the run can be changed at any time"};
  follow_epoch();
  Footprint footprint;
  std::map<uint32_t, Footprint::Use> uses;
  for (const TransferLoad::Messages& messages : load.messages) {
    const FlowWays::Ways& ways = *ways_.ways_of(first_flow + messages.flow);
    for (const std::vector<FlowWays::Crossing>& way : ways) {
      if (way.empty()) footprint.obstacle = "a queue pair has no path";
      for (const FlowWays::Crossing& crossing : way)
        if (footprint.obstacle.empty()) footprint.obstacle = obstacle_at(crossing.port);
    }
    if (is_a_signal(messages.size)) continue;
    const FrameCount data = ways_.frames_of(first_flow + messages.flow, messages)[0];
    for (const auto& [port, share] : ways[0]) {
      const Bytes on_wire = data.bytes + scenario_.framing_at(port).gap * data.frames;
      const Footprint::Use fresh{number_of(port), {}, scenario_.topology.node(port.node).is_switch};
      uses.try_emplace(fresh.link, fresh).first->second.time +=
          time_to_send(on_wire.scaled(share), fabric_.node(port.node).ports()[port.port].rate);
      footprint.devices +=
          Random(scenario_.settings_of_node[port.node], Stream::kPlacement, fresh.can_queue ? 1 : 0)
              .next();
      if (has_others_[number_of(port)]) footprint.obstacle = "other traffic shares a job's links";
    }
  }
  for (const auto& entry : uses) footprint.uses.push_back(entry.second);
  return footprint;
}

// It is called inside a window, when other threads own the flows and ports.
void ReusedTransfers::on_over(const JobTransfer& transfer, double share, Time end) {
  if (!is_allowed_ || end <= transfer.start) return;
  over_.push_back({transfer.kind,
                   transfer.way,
                   share,
                   std::min(ratio(transfer.times.of(Lot::kCrowded), end - transfer.start), 1.0),
                   {transfer.start, end}});
}

// Some things that bear on the footprints show only once packets have run.
void ReusedTransfers::learn_from_packets(const TransferKind& kind) {
  const Time now = fabric_.now();
  const auto is_over = [&](FlowId flow) {
    if (!fabric_.flows().has(flow)) return true;
    const SenderOutcome::State state = fabric_.flows().connections()[flow].outcome.state;
    return state != SenderOutcome::State::kNotStarted && state != SenderOutcome::State::kRunning;
  };
  const bool had_others = !others_.empty();
  while (!others_.empty() && is_over(others_.back())) others_.pop_back();
  bool has_changed = had_others && others_.empty();
  for (const TransferLoad::Messages& messages : kind.load.messages) {
    const FlowId flow = kind.run->first_flow() + messages.flow;
    const NodeId source = fabric_.flows().specs()[flow].source;
    if (!fabric_.transport_of(source).spray &&
        fabric_.flows().connections()[flow].outcome_at(now).changed_path)
      has_changed |= ways_.note_spreading(flow);
    for (const auto& [port, share] : (*ways_.ways_of(flow))[0]) {
      if (scenario_.log_pauses && fabric_.node(port.node).ports()[port.port].pause.has_history())
        has_changed |= !std::exchange(has_logged_pauses_, true);
    }
  }
  changes_ += has_changed ? 1 : 0;
}

void ReusedTransfers::take_in(Skipping& skipping) {
  for (const EndedTransfer& ended : over_) {
    follow_epoch();
    counts_.add(ended);
    ended.way == JobTransfer::Way::kReused ? skipping.add(ended.time)
                                           : learn_from_packets(*ended.kind);
  }
  counts_.draw(over_);
  // What a fault did once, to the transfers that met it or before the next, must not be multiplied.
  const auto met_command = [&](const EndedTransfer& ended) {
    return last_command_ != Time::never() && ended.time.from <= last_command_;
  };
  bool settles = !over_.empty() && (!std::exchange(has_ended_since_command_, true) ||
                                    std::ranges::any_of(over_, met_command));
  over_.clear();
  if (std::exchange(commands_, fabric_.commands_done()) != fabric_.commands_done()) {
    last_command_ = fabric_.now();
    has_ended_since_command_ = false;
    settles = true;
  }
  if (settles) counts_.scale_congestion();
}

void ReusedTransfers::stop(Time now, Skipping& skipping) {
  reuse_.stop(now);
  take_in(skipping);
  counts_.scale_congestion();
  skipping.approximate_hops += counts_.count_traffic();
}

}  // namespace rocelab
