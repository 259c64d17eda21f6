#include "fabric/routes.h"

#include <set>

#include "support/trial.h"

namespace rocelab {
namespace {

constexpr Cable kCable{100_Gbps, 1_us};

FlowSpec flow_between(NodeId source, NodeId destination, uint16_t port = 0) {
  FlowSpec flow;
  flow.source = source;
  flow.destination = destination;
  flow.source_port = port;
  return flow;
}

Scenario scenario_on(Topology topology) {
  Scenario scenario;
  scenario.topology = std::move(topology);
  return scenario;
}

TEST(Routes, AFatTreeUsesEveryShortestPath) {
  const Scenario scenario = scenario_on(make_fat_tree(4, kCable, kCable));
  const Topology& tree = scenario.topology;
  const Routes routes(scenario, {0, 1, 2, 15});
  EXPECT_EQ(routes.path(flow_between(0, 1), false).size(), 2);
  EXPECT_EQ(routes.path(flow_between(0, 2), false).size(), 4);
  std::set<std::string> cores;
  for (uint16_t port = 0; port < 100; ++port) {
    const std::vector<LinkEnd> path = routes.path(flow_between(0, 15, port), false);
    ASSERT_EQ(path.size(), 6);
    cores.insert(tree.node(path[3].node).name);
  }
  EXPECT_THAT(cores, testing::ElementsAre("core0", "core1", "core2", "core3"));
}

TEST(Routes, AvoidALinkThatIsDown) {
  const Scenario scenario = scenario_on(make_leaf_spine(2, 2, 1, kCable, kCable));
  const Topology& fabric = scenario.topology;
  Routes routes(scenario, {0, 1});
  std::vector<bool> down(fabric.links().size());
  down.back() = true;  // leaf1 to spine1.
  routes.recompute(down);
  for (uint16_t port = 0; port < 20; ++port) {
    EXPECT_EQ(fabric.node(routes.path(flow_between(0, 1, port), false).at(2).node).name, "spine0");
  }
}

TEST(Routes, HostsDoNotForward) {
  Topology line;
  for (const char* name : {"a", "left", "middle", "right", "b"})
    line.add_node(name, line.nodes().size() % 2 == 1);
  for (NodeId id = 0; id < 4; ++id) line.add_link(id, id + 1, kCable);
  const Scenario scenario = scenario_on(line);
  const Routes routes(scenario, {0, 2, 4});
  EXPECT_TRUE(routes.path(flow_between(0, 4), false).empty());
  EXPECT_EQ(routes.path(flow_between(2, 4), false).size(), 2);
  EXPECT_EQ(routes.path(flow_between(2, 0), true).size(), 2);
}

TEST(Reroute, FlowsSurviveTheLossOfASpine) {
  const Trial trial(R"(
topology: {leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 4}, uplink_speed: 400G}
traffic: [{flows: {from: h0-1, to: h4-5, size: 2MB, qps: 2}}]
faults: [{link: [leaf0, spine1], down: true, at: 100us}])");
  EXPECT_TRUE(trial.all_finished());
  EXPECT_THAT(trial.port("leaf0:swp6").sent.bytes, between(100_KB, 2500_KB));
  EXPECT_GT(trial.port("leaf0:swp5").sent.bytes, 14_MB);
}

TEST(Reroute, AHostThatIsCutOffCarriesOnWhenItsLinkReturns) {
  const Trial trial(R"(
topology: {star: {hosts: 2}}
traffic: [{flows: {from: h1, to: h0, size: 1MB}}]
faults: [{link: [sw0, h0], down: true, at: 20us, until: 100ms}])");
  EXPECT_TRUE(trial.all_finished());
  EXPECT_EQ(trial.totals().timeouts, 2);
  EXPECT_GT(trial.port("sw0:swp2").events.no_route_drops.frames, 0);
}

}  // namespace
}  // namespace rocelab
