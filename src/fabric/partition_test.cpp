#include "fabric/partition.h"

#include "support/trial.h"

namespace rocelab {
namespace {

// Each of the first so many hosts of a k=8 fat tree sends to its opposite among them.
struct SharedTree {
  SharedTree(NodeId busy, size_t shards)
      : scenario(
            read_scenario(
                {"s.yaml", "topology: {fat_tree: {k: 8}}\ntraffic: [{permutation: {size: 1}}]"})
                .scenario) {
    FlowSample sample{std::vector<FlowSpec>(busy)};
    for (NodeId host = 0; host < busy; ++host) {
      sample.flows[host].source = host;
      sample.flows[host].destination = busy - 1 - host;
      sample.flows[host].size = 1_MB;
    }
    shard_of = partition(scenario, sample, Routes(scenario, scenario.topology.hosts()), shards);
  }

  Scenario scenario;
  std::vector<uint32_t> shard_of;
};

TEST(Partition, KeepsPodsWholeAndEven) {
  const SharedTree tree(128, 4);
  const Topology& topology = tree.scenario.topology;
  for (NodeId host = 0; host < 128; ++host) EXPECT_EQ(tree.shard_of[host], host / 32);
  for (const Link& link : topology.links()) {
    if (tree.shard_of[link.a.node] == tree.shard_of[link.b.node]) continue;
    EXPECT_THAT(topology.node(std::max(link.a.node, link.b.node)).name,
                testing::StartsWith("core"));
  }
}

TEST(Partition, SharesTheLoadAndNotTheHosts) {
  const SharedTree tree(32, 2);
  EXPECT_EQ(std::count(tree.shard_of.begin(), tree.shard_of.begin() + 32, 0), 16);
}

}  // namespace
}  // namespace rocelab
