#include "fabric/baseline.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "wire/wire_clock.h"

namespace rocelab {
namespace {

Duration whole_ns(Duration time) { return Duration::from_ns(time.ns()); }

// ns-3 counts each link's delay twice, and a bare payload's serialization once.
struct Ns3Distance {
  Duration rtt;
  Rate slowest = Rate::max();

  Ns3Distance plus(const Cable& cable, Bytes mtu) const {
    return {rtt + cable.delay * 2 + whole_ns(time_to_send(mtu, cable.speed)),
            std::min(slowest, cable.speed)};
  }
  Bytes bdp() const { return bytes_sent_in(rtt, slowest); }
};

// It moves `hops` on to the hop after.
Bytes next_overhead(TunnelledHops& hops) {
  const bool is_in_tunnel = hops[0];
  hops >>= 1;
  return is_in_tunnel ? kVxlanHeaders : 0_B;
}

// The time that all but the first and last of a flow's frames take on one link.
Duration middle_time(const MessageRun& run, const TransportSettings& transport,
                     const WireClock& clock, Bytes overhead) {
  const auto time_of = [&](Psn psn) {
    return clock.time_for(transport.data_frame(run.segment(psn)) + overhead);
  };
  const auto message_time = [&](Psn first, Psn packets) {
    if (packets == 1) return time_of(first);
    return time_of(first) + time_of(first + 1) * (packets - 2) + time_of(first + packets - 1);
  };
  if (run.packets() <= 2) return {};
  const Psn per_message = divide_up(run.message_size(), transport.mtu);
  const Psn last_message = (run.messages() - 1) * per_message;
  return message_time(0, per_message) * (run.messages() - 1) +
         message_time(last_message, run.packets() - last_message) - time_of(0) -
         time_of(run.packets() - 1);
}

}  // namespace

FlowBaseline Baselines::of_own_path(const FlowSpec& flow) const {
  const TransportSettings& transport = transport_of(flow.source);
  if (transport.nic.baseline == Baseline::kPath) {
    return along(flow, transport, routes_.path(flow, false), routes_.path(flow, true),
                 routes_.tunnelled_hops(flow, false), routes_.tunnelled_hops(flow, true));
  }
  return as_ns3(flow);
}

FlowBaseline Baselines::with_largest(const FlowSpec& flow, FlowBaseline baseline) {
  const TransportSettings& transport = transport_of(flow.source);
  if (transport.nic.baseline == Baseline::kNs3Largest) {
    if (!largest_) largest_ = largest_of_ns3_pairs(transport.mtu);
    baseline.base_rtt = largest_->base_rtt;
    baseline.bdp = largest_->bdp;
  }
  return baseline;
}

FlowBaseline Baselines::along(const FlowSpec& flow, const TransportSettings& sender,
                              const Path& out, const Path& back, TunnelledHops out_in,
                              TunnelledHops back_in) const {
  const Duration ack = crossing_time(back, transport_of(flow.destination).ack_frame(), back_in);
  const Bytes full_frame =
      sender.data_frame({.index = 1, .payload = sender.mtu, .ends_message = false});
  const Duration rtt = crossing_time(out, full_frame, out_in) + ack;
  return {.base_rtt = rtt,
          .bdp = bytes_sent_in(rtt, scenario_.topology.cable_at(out.front()).speed),
          .completion =
              flow.size == kEndless ? Duration() : delivery_time(out, flow, sender, out_in) + ack,
          .switches = static_cast<uint32_t>(out.size() - 1)};
}

Duration Baselines::crossing_time(const Path& path, Bytes frame, TunnelledHops tunnelled) const {
  Duration total;
  for (const LinkEnd hop : path) {
    const WireClock clock(scenario_.topology.cable_at(hop).speed, scenario_.framing_at(hop));
    total += clock.time_for(frame + next_overhead(tunnelled)) + scenario_.flight_time(hop);
  }
  return total;
}

// Store and forward: follows the first frame, the last but one and the last, link by link.
Duration Baselines::delivery_time(const Path& path, const FlowSpec& flow,
                                  const TransportSettings& transport,
                                  TunnelledHops tunnelled) const {
  const MessageRun run = transport.messages_of(flow);
  Duration first;
  Duration last_but_one;
  Duration last;
  Duration flight;
  for (const LinkEnd hop : path) {
    const WireClock clock(scenario_.topology.cable_at(hop).speed, scenario_.framing_at(hop));
    const Bytes overhead = next_overhead(tunnelled);
    const auto time_of = [&](Psn psn) {
      return clock.time_for(transport.data_frame(run.segment(psn)) + overhead);
    };
    if (run.packets() > 1) {
      first += time_of(0);
      last_but_one = std::max(last_but_one + time_of(run.packets() - 2),
                              first + middle_time(run, transport, clock, overhead));
    }
    last = std::max(last, last_but_one) + time_of(run.packets() - 1);
    flight += scenario_.flight_time(hop);
  }
  return last + flight;
}

FlowBaseline Baselines::as_ns3(const FlowSpec& flow) const {
  const TransportSettings& transport = transport_of(flow.source);
  Ns3Distance distance;
  const Path out = routes_.path(flow, false);
  for (const LinkEnd hop : out)
    distance = distance.plus(scenario_.topology.cable_at(hop), transport.mtu);
  FlowBaseline baseline{.base_rtt = distance.rtt,
                        .bdp = distance.bdp(),
                        .completion = {},
                        .switches = static_cast<uint32_t>(out.size() - 1)};
  if (flow.size == kEndless) return baseline;
  const Bytes frames = flow.size + transport.nic.data_header * divide_up(flow.size, transport.mtu);
  baseline.completion = distance.rtt + whole_ns(time_to_send(frames, distance.slowest));
  return baseline;
}

// A breadth-first search from each host, except those that are cabled just like an earlier one.
FlowBaseline Baselines::largest_of_ns3_pairs(Bytes mtu) const {
  const Topology& topology = scenario_.topology;
  FlowBaseline largest;
  std::set<std::tuple<NodeId, Rate, Duration>> seen;
  for (const NodeId source : topology.hosts()) {
    if (topology.node(source).links.size() == 1) {
      const Cable& cable = topology.cable_at({source, 0});
      if (!seen.emplace(topology.far_end({source, 0}).node, cable.speed, cable.delay).second)
        continue;
    }
    std::vector<bool> reached(topology.nodes().size());
    std::vector<std::pair<NodeId, Ns3Distance>> order{{source, {}}};
    reached[source] = true;
    for (size_t turn = 0; turn < order.size(); ++turn) {
      const auto [node, distance] = order[turn];
      if (node != source && !topology.node(node).is_switch) {
        largest.base_rtt = std::max(largest.base_rtt, distance.rtt);
        largest.bdp = std::max(largest.bdp, distance.bdp());
        continue;
      }
      for (PortId port = 0; port < topology.node(node).links.size(); ++port) {
        const NodeId next = topology.far_end({node, port}).node;
        if (reached[next]) continue;
        reached[next] = true;
        order.emplace_back(next, distance.plus(topology.cable_at({node, port}), mtu));
      }
    }
  }
  return largest;
}

}  // namespace rocelab
