#include "lab/model/site.h"

namespace rocelab {

Site machine_of(const Topology& topology, NodeId id) {
  return topology.is_loopback() ? Site{id - id % 2, true} : Site{id};
}

std::vector<Site> loopback_cards(const Topology& topology) {
  std::vector<Site> cards;
  for (NodeId id = 0; topology.is_loopback() && id < topology.nodes().size(); id += 2)
    cards.push_back({id, true});
  return cards;
}

std::vector<NodeId> nodes_at(Site site) {
  return site.is_whole_card ? std::vector{site.node, site.node + 1} : std::vector{site.node};
}

std::string name_of(const Topology& topology, Site site) {
  if (!site.is_whole_card) return topology.node(site.node).name;
  return topology.nodes().size() == 2 ? "bf3" : "card" + std::to_string(site.node / 2);
}

}  // namespace rocelab
