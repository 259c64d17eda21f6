#include "report/fabric_map.h"

#include <fmt/format.h>

#include <map>
#include "core/text.h"

namespace rocelab {
namespace {

constexpr size_t kMostHostsDrawn = 64;
constexpr size_t kMostSwitchesDrawn = 32;
constexpr size_t kMostTiers = 6;

using Tier = std::vector<NodeId>;
using Place = std::pair<size_t, size_t>;  // A tier, and a box in it.

// By distance from the nearest host. What is farther, or cut off, joins the last tier.
std::vector<Tier> tiers_of(const Topology& topology) {
  std::vector<Tier> tiers{topology.hosts()};
  std::vector<bool> placed(topology.nodes().size());
  for (const NodeId host : tiers[0]) placed[host] = true;
  while (tiers.size() < kMostTiers) {
    Tier next;
    for (const NodeId id : tiers.back()) {
      for (PortId port = 0; port < topology.node(id).links.size(); ++port) {
        const NodeId peer = topology.far_end({id, port}).node;
        if (!placed[peer]) next.push_back(peer);
        placed[peer] = true;
      }
    }
    if (next.empty()) break;
    std::ranges::sort(next);
    tiers.push_back(std::move(next));
  }
  for (NodeId id = 0; id < placed.size(); ++id) {
    if (!placed[id]) tiers.back().push_back(id);
  }
  std::ranges::stable_sort(tiers[0], {}, [&](NodeId host) {
    return topology.node(host).links.empty() ? host : topology.far_end({host, 0}).node;
  });
  return tiers;
}

struct WorstPort {
  double share = -1;
  LinkEnd port;

  void consider(double other, LinkEnd at) {
    if (other > share) *this = {other, at};
  }
  Json json(const Topology& topology) const {
    return {{"share", std::round(share * 1e4) / 1e4}, {"where", topology.place_name(port)}};
  }
};

Json links_between(const std::vector<Place>& places, const Topology& topology,
                   const Results& results) {
  std::map<std::pair<Place, Place>, std::pair<WorstPort, WorstPort>> bundles;
  const Duration span = std::max(results.end - results.start, 1_ps);
  for (const PortResult& port : results.ports) {
    const auto ends = std::minmax(places[port.end.node], places[topology.far_end(port.end).node]);
    if (ends.first == ends.second) continue;
    auto& [load, pause] = bundles[ends];
    load.consider(port.utilization, port.end);
    pause.consider(std::min(1.0, ratio(port.paused, span)), port.end);
  }
  Json links = Json::array();
  for (const auto& [ends, worst] : bundles) {
    links.push_back({{"from", ends.first},
                     {"to", ends.second},
                     {"load", worst.first.json(topology)},
                     {"pause", worst.second.json(topology)}});
  }
  return links;
}

}  // namespace

Json fabric_map(const Topology& topology, const Results& results) {
  const std::vector<Tier> tiers = tiers_of(topology);
  const bool is_folded = std::ranges::any_of(tiers, [&](const Tier& tier) {
    return tier.size() > (&tier == tiers.data() ? kMostHostsDrawn : kMostSwitchesDrawn);
  });
  std::vector<Place> places(topology.nodes().size());
  Json drawn = Json::array();
  for (const Tier& tier : tiers) {
    const size_t together = is_folded ? (tier.size() - 1) / kMostSwitchesDrawn + 1 : 1;
    std::vector<std::string> boxes;
    for (size_t first = 0; first < tier.size(); first += together) {
      const size_t end = std::min(first + together, tier.size());
      for (size_t i = first; i < end; ++i) places[tier[i]] = {drawn.size(), boxes.size()};
      boxes.push_back(topology.node(tier[first]).name);
      if (end - first > 1) boxes.back() += fmt::format(" +{}", end - first - 1);
    }
    drawn.push_back({{"name", count_of(std::ssize(tier), drawn.empty() ? "host" : "switch")},
                     {"nodes", boxes}});
  }
  return {{"type", "map"},
          {"title", "The fabric"},
          {"tiers", std::move(drawn)},
          {"links", links_between(places, topology, results)},
          {"note", is_folded ? "Neighbours in a tier are folded into one box. A line shows the "
                               "worst port among its links; point at it for the name."
                             : "A line shows the worse of its two directions; point at it for "
                               "the port."}};
}

}  // namespace rocelab
