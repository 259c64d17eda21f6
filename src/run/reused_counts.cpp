// Gives ports and flows what the transfers without packets would have added. Frames and bytes
// follow from the messages. Marks, pauses and queues are scaled from the transfers that ran in
// full.
#include "run/reused_transfers.h"

namespace rocelab {
namespace {

constexpr double kWeightAlone = 0.01;

// Its own queue pairs crowd some link between switches.
bool crowds_itself(const TransferKind& kind) {
  Duration at_nics;
  for (const Footprint::Use& use : kind.footprint.uses)
    if (!use.can_queue) at_nics = std::max(at_nics, use.time);
  return kind.busiest > at_nics.scaled(LinkSharing::kLeastSlowdown);
}

int64_t times_share(int64_t count, double share) {
  return std::llround(static_cast<double>(count) * share);
}

}  // namespace

void ReusedTransfers::take_in(Skipping& skipping) {
  for (const Over& over : over_) {
    const auto [found, is_new] = tally_of_kind_.try_emplace(over.kind, tallies_.size());
    if (is_new) {
      Tally& tally =
          tallies_.emplace_back(over.kind, Tally{.is_crowded = crowds_itself(*over.kind)}).second;
      for (const TransferLoad::Messages& messages : over.kind->load.messages)
        tally.ways.push_back(ways_of(over.kind->run->first_flow() + messages.flow));
    }
    Tally& tally = tallies_[found->second].second;
    const double weight = over.share * (tally.is_crowded ? 1 : kWeightAlone + over.crowded);
    (over.way == JobTransfer::Way::kInFull ? tally.weight_run : tally.weight_reused) += weight;
    if (over.way != JobTransfer::Way::kReused) {
      learn_from_packets(*over.kind);
      continue;
    }
    tally.reused += over.share;
    skipping.add(over.time);
  }
  if (fabric_.shards()[0].signals.grid) draw();
  over_.clear();
  if (std::exchange(commands_, fabric_.commands_done()) != fabric_.commands_done())
    settle(skipping);
}

// Those of one time are drawn together, since the replicas of a large job end at once.
void ReusedTransfers::draw() {
  std::map<std::pair<Time, Time>, Bytes> all;
  for (const Over& over : over_) {
    if (over.way != JobTransfer::Way::kReused) continue;
    Bytes& sum = all[{over.time.from, over.time.until}];
    for (const auto& [flow, size, count] : over.kind->load.messages) {
      const Bytes payload = (size * count).scaled(over.share);
      sum += payload;
      if (FlowTrack* const track =
              fabric_.flows().connections()[over.kind->run->first_flow() + flow].track)
        track->on_skipped(over.time.from, over.time.until, payload);
    }
  }
  for (const auto& [time, payload] : all)
    fabric_.shards()[0].signals.acked.add_between(time.first, time.second, payload.count());
}

void ReusedTransfers::stop(Time now, Skipping& skipping) {
  reuse_.stop(now);
  take_in(skipping);
  settle(skipping);
}

void ReusedTransfers::settle(Skipping& skipping) {
  if (tallies_.empty()) return;
  std::map<LinkEnd, Weights> ports;
  std::map<FlowId, Weights> flows;
  for (const auto& [kind, tally] : tallies_) {
    for (size_t at = 0; at < kind->load.messages.size(); ++at) {
      const TransferLoad::Messages& messages = kind->load.messages[at];
      const FlowId flow = kind->run->first_flow() + messages.flow;
      const Bytes payload = messages.size * messages.count;
      fabric_.flows().connections()[flow].skipped += payload.scaled(tally.reused);
      skipping.approximate_hops += count_frames(flow, messages, *tally.ways[at], tally.reused);
      const auto weigh = [&, &tally = tally](Weights& weights, double share) {
        weights.reused += tally.weight_reused * payload.bits() * share;
        weights.run += tally.weight_run * payload.bits() * share;
      };
      weigh(flows[flow], 1);
      for (const auto& [port, share] : (*tally.ways[at])[0]) weigh(ports[port], share);
    }
  }
  tallies_.clear();
  tally_of_kind_.clear();
  scale_ports(ports);
  scale_flows(flows);
}

int64_t ReusedTransfers::count_frames(FlowId flow, const TransferLoad::Messages& messages,
                                      const Ways& ways, double transfers) {
  const FlowSpec& spec = fabric_.flows().specs()[flow];
  const uint8_t tos = fabric_.transport_of(spec.source).tos_of(spec);
  const std::array<uint8_t, 2> toses{tos, scenario_.host(spec.destination).tos_of_acks(tos)};
  const std::array<FrameCount, 2> frames = frames_of(flow, messages);
  int64_t hops = 0;
  for (size_t way = 0; way < ways.size(); ++way) {
    for (const auto& [port, share] : ways[way]) {
      const FrameCount count{times_share(frames[way].frames, transfers * share),
                             frames[way].bytes.scaled(transfers * share)};
      const LinkEnd peer = scenario_.topology.far_end(port);
      if (count.frames == 0) continue;
      fabric_.frozen(port.node).count_skipped(port.port, true, toses[way], count);
      fabric_.frozen(peer.node).count_skipped(peer.port, false, toses[way], count);
      hops += count.frames;
    }
  }
  return hops;
}

void ReusedTransfers::scale_ports(const std::map<LinkEnd, Weights>& ports) {
  const auto walk_all = [&] {
    StateWalk walk(fabric_.now(), fabric_.now());
    for (NodeId id = 0; id < scenario_.topology.nodes().size(); ++id) fabric_.frozen(id).walk(walk);
    return walk;
  };
  walk_all().scale_congestion(settled_, [&](const StatePart& part) {
    using enum StatePart::Owner;
    if (part.owner != kPortOut && part.owner != kPortIn) return 0.0;
    const LinkEnd port{part.id, part.port};
    const auto found = ports.find(part.owner == kPortOut ? port : scenario_.topology.far_end(port));
    return found == ports.end() ? 0 : found->second.factor();
  });
  settled_ = walk_all();
}

void ReusedTransfers::scale_flows(const std::map<FlowId, Weights>& flows) {
  for (const auto& [flow, weights] : flows) {
    Connection& connection = fabric_.flows().connections()[flow];
    const SenderOutcome now = connection.outcome_at(fabric_.now());
    auto& [cnps, resends] = settled_flows_[flow];
    connection.skipped_cnps +=
        static_cast<uint32_t>(times_share(now.cnps - cnps, weights.factor()));
    connection.skipped_resends +=
        static_cast<uint32_t>(times_share(now.retransmitted_packets - resends, weights.factor()));
    const SenderOutcome scaled = connection.outcome_at(fabric_.now());
    cnps = scaled.cnps;
    resends = scaled.retransmitted_packets;
  }
}

}  // namespace rocelab
