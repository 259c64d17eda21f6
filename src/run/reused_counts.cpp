#include "run/reused_counts.h"

#include "workload/graph/job_run.h"
#include "workload/reuse/link_sharing.h"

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

void ReusedCounts::add(const EndedTransfer& ended) {
  const auto [found, is_new] = tally_of_kind_.try_emplace(ended.kind, tallies_.size());
  if (is_new) {
    Tally& tally = tallies_.emplace_back(Tally{ended.kind, crowds_itself(*ended.kind)});
    for (const TransferLoad::Messages& messages : ended.kind->load.messages)
      tally.ways.push_back(ways_.ways_of(ended.kind->run->first_flow() + messages.flow));
  }
  Tally& tally = tallies_[found->second];
  const double weight = ended.share * (tally.is_crowded ? 1 : kWeightAlone + ended.crowded);
  (ended.way == JobTransfer::Way::kInFull ? tally.weights.run : tally.weights.reused) += weight;
  if (ended.way == JobTransfer::Way::kReused) tally.reused += ended.share;
}

// Those of one time are drawn together, since the replicas of a large job end at once.
void ReusedCounts::draw(std::span<const EndedTransfer> some) {
  if (!fabric_.shards()[0].signals.grid) return;
  std::map<std::pair<Time, Time>, Bytes> all;
  for (const EndedTransfer& over : some) {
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

void ReusedCounts::scale_congestion() {
  if (scaled_ == tallies_.size()) return;
  std::map<LinkEnd, Weights> ports;
  std::map<FlowId, Weights> flows;
  for (const Tally& tally : std::span(tallies_).subspan(std::exchange(scaled_, tallies_.size()))) {
    for (size_t at = 0; const auto& [flow, size, count] : tally.kind->load.messages) {
      const auto weigh = [&](Weights& weights, double bits) {
        weights.reused += tally.weights.reused * bits;
        weights.run += tally.weights.run * bits;
      };
      weigh(flows[tally.kind->run->first_flow() + flow], (size * count).bits());
      for (const auto& [port, share] : (*tally.ways[at++])[0])
        weigh(ports[port], (size * count).bits() * share);
    }
  }
  tally_of_kind_.clear();
  scale_ports(ports);
  scale_flows(flows);
}

int64_t ReusedCounts::count_traffic() {
  int64_t hops = 0;
  for (const Tally& tally : tallies_) {
    for (size_t at = 0; const TransferLoad::Messages& messages : tally.kind->load.messages) {
      const FlowId flow = tally.kind->run->first_flow() + messages.flow;
      fabric_.flows().connections()[flow].skipped +=
          (messages.size * messages.count).scaled(tally.reused);
      hops += count_frames(flow, messages, *tally.ways[at++], tally.reused);
    }
  }
  return hops;
}

int64_t ReusedCounts::count_frames(FlowId flow, const TransferLoad::Messages& messages,
                                   const FlowWays::Ways& ways, double transfers) {
  const FlowSpec& spec = fabric_.flows().specs()[flow];
  const uint8_t tos = fabric_.transport_of(spec.source).tos_of(spec);
  const std::array<uint8_t, 2> toses{tos,
                                     fabric_.scenario().host(spec.destination).tos_of_acks(tos)};
  const std::array<FrameCount, 2> frames = ways_.frames_of(flow, messages);
  int64_t hops = 0;
  for (size_t way = 0; way < ways.size(); ++way) {
    for (const auto& [port, share] : ways[way]) {
      const FrameCount count{times_share(frames[way].frames, transfers * share),
                             frames[way].bytes.scaled(transfers * share)};
      const LinkEnd peer = fabric_.scenario().topology.far_end(port);
      if (count.frames == 0) continue;
      fabric_.frozen(port.node).count_skipped(port.port, true, toses[way], count);
      fabric_.frozen(peer.node).count_skipped(peer.port, false, toses[way], count);
      hops += count.frames;
    }
  }
  return hops;
}

void ReusedCounts::scale_ports(const std::map<LinkEnd, Weights>& ports) {
  const auto walk_all = [&] {
    StateWalk walk(fabric_.now(), fabric_.now());
    for (NodeId id = 0; id < fabric_.scenario().topology.nodes().size(); ++id)
      fabric_.frozen(id).walk(walk);
    return walk;
  };
  walk_all().scale_congestion(settled_, [&](const StatePart& part) {
    using enum StatePart::Owner;
    if (part.owner != kPortOut && part.owner != kPortIn) return 0.0;
    const LinkEnd port{part.id, part.port};
    const auto found =
        ports.find(part.owner == kPortOut ? port : fabric_.scenario().topology.far_end(port));
    return found == ports.end() ? 0 : found->second.factor();
  });
  settled_ = walk_all();
}

void ReusedCounts::scale_flows(const std::map<FlowId, Weights>& flows) {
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
