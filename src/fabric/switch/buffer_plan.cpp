#include "fabric/switch/buffer_plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/unit_text.h"

namespace rocelab {
namespace {

constexpr Bytes kPortMtu = 9216_B;
constexpr Bytes kXon = 19456_B;
constexpr Bytes kQuantum = 64_B;

// The time that IEEE 802.3 Annex 31B allows a peer to stop in, in pause quanta.
struct PeerResponse {
  Rate speed;
  int64_t quanta;
};
constexpr auto kPeerResponses = std::to_array<PeerResponse>({{10_Gbps, 67},
                                                             {25_Gbps, 80},
                                                             {40_Gbps, 118},
                                                             {50_Gbps, 147},
                                                             {100_Gbps, 394},
                                                             {200_Gbps, 453},
                                                             {Rate::max(), 905}});

Headroom headroom_for(const Scenario& scenario, LinkEnd port, Duration cable) {
  const AsicProfile& asic = scenario.switch_at(port.node).asic;
  const Rate speed = scenario.topology.cable_at(port).speed;
  if (asic.headroom_rule == HeadroomRule::kThreeDelays) {
    return {.size = bytes_sent_in(cable, speed) * 3, .xoff = {}, .xon = {}};
  }
  const Duration pipelines =
      asic.latency + scenario.latency_of(scenario.topology.far_end(port).node);
  return spectrum_headroom(asic, speed, cable, pipelines);
}

double alpha_for(const Scenario& scenario, LinkEnd port, Rate first_host_speed) {
  const SwitchSettings& settings = scenario.switch_at(port.node);
  double alpha = settings.qos.lossless_alpha;
  if (!settings.asic.alpha_follows_speed) return alpha;
  for (Rate speed = scenario.topology.cable_at(port).speed; speed > first_host_speed && alpha < 1;
       speed = speed / 2) {
    alpha *= 2;
  }
  return alpha;
}

Rate speed_of_first_host(const Topology& topology) {
  for (NodeId id = 0; id < topology.nodes().size(); ++id) {
    const NodeSpec& node = topology.node(id);
    if (!node.is_switch && !node.links.empty()) return topology.cable_at({id, 0}).speed;
  }
  return Rate::max();
}

}  // namespace

Headroom spectrum_headroom(const AsicProfile& asic, Rate speed, Duration cable, Duration response) {
  const auto* const peer =
      std::ranges::find_if(kPeerResponses, [&](PeerResponse p) { return speed <= p.speed; });
  const Bytes in_flight = bytes_sent_in(cable * 2 + asic.tile_delay, speed) + kPortMtu +
                          std::max(kQuantum * peer->quanta, bytes_sent_in(response, speed));
  const double waste = std::max(ratio(asic.cell * 2, asic.cell + 1_B), ratio(asic.cell, 64_B));
  const bool fast = speed > 200_Gbps;
  const Bytes xon = fast ? kXon * 2 : kXon;
  const Bytes xoff = fast ? xon + kPortMtu : xon;
  return {.size = xoff + kPortMtu + in_flight.scaled(waste), .xoff = xoff, .xon = xon};
}

Headroom headroom_needed(const Scenario& scenario, LinkEnd port) {
  return headroom_for(scenario, port, scenario.topology.cable_at(port).delay);
}

BufferPlan plan_buffer(const Scenario& scenario, NodeId id) {
  const auto& [asic, qos, position] = scenario.switch_at(id);
  const NodeSpec& node = scenario.topology.node(id);
  const Rate first_host_speed = speed_of_first_host(scenario.topology);
  BufferPlan plan;
  Bytes set_aside;
  Rate bandwidth;
  for (PortId port = 0; port < node.links.size(); ++port) {
    const Cable& cable = scenario.topology.cable_at({id, port});
    const Duration believed = cable.length_known ? cable.delay : qos.configured_cable;
    const Headroom headroom =
        qos.lossless_priorities == 0 ? Headroom{} : headroom_for(scenario, {id, port}, believed);
    plan.ports.push_back({headroom, alpha_for(scenario, {id, port}, first_host_speed)});
    set_aside += headroom.size + asic.port_reserve;
    bandwidth += cable.speed;
  }

  plan.total = asic.buffer;
  if (asic.most_ports > 0) {
    const double ports =
        static_cast<double>(node.links.size()) / static_cast<double>(asic.most_ports);
    plan.total = asic.buffer.scaled(std::max({1.0, ports, ratio(bandwidth, asic.capacity)}));
  }
  if (set_aside >= plan.total) {
    throw InputError(position,
                     fmt::format("the ports of switch {} need {} of headroom and reserves, and "
                                 "its whole buffer is {}",
                                 node.name, rounded(set_aside), rounded(plan.total)),
                     "Give it a larger buffer (switches.asic_params.buffer), shorten its links, "
                     "or turn PFC off.");
  }
  for (uint32_t pool = 0; pool < kPools; ++pool) {
    plan.pools[pool] = (plan.total - set_aside).scaled(qos.pool_shares[pool]);
  }
  return plan;
}

}  // namespace rocelab
