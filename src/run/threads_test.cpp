// However many threads run it, a scenario gives the same files, byte for byte.
#include <fmt/format.h>
#include <rapidcheck.h>

#include <fstream>
#include <map>
#include <sstream>

#include "core/shared_work.h"
#include "report/output_files.h"
#include "report/summary.h"
#include "run/simulation.h"
#include "support/any_scenario.h"
#include "support/controller_source.h"
#include "support/invariants.h"
#include "support/routed_fabric.h"

namespace rocelab {
namespace {

using Output = std::map<std::string, std::string>;

Output output_on(size_t threads, const LoadedScenario& loaded) {
  const Files folder;
  Simulation simulation(loaded.scenario, threads);
  EXPECT_EQ(simulation.threads() > 1, threads > 1);
  simulation.share_every_turn();
  simulation.capture_into(folder.path());
  simulation.record_series();
  const Results results = simulation.run();
  EXPECT_THAT(broken_invariants(loaded.scenario, simulation.fabric(), results), testing::IsEmpty());
  OutputFiles(folder.path(), loaded).write(results, summary_json(loaded.scenario, results, {}));
  Output output;
  for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
    std::ostringstream bytes;
    bytes << std::ifstream(file.path(), std::ios::binary).rdbuf();
    output[file.path().filename()] = bytes.str();
  }
  return output;
}

Output one_output_on_any_threads(const std::string& yaml, const Assignments& assignments) {
  const LoadedScenario loaded = read_scenario({"s.yaml", yaml}, {{}, {}, assignments});
  Output alone = output_on(1, loaded);
  for (const size_t threads : {2U, 3U, 8U}) {
    Output shared = output_on(threads, loaded);
    for (const auto& [name, bytes] : alone)
      EXPECT_TRUE(shared[name] == bytes) << name << " on " << threads << " threads\n"
                                         << loaded.resolved_yaml;
  }
  return alone;
}

std::string any_more_traffic() {
  return one_of({"poisson: {sizes: rpc, load: 20%, duration: 20us}",
                 "collective: {op: all_reduce, size: 100KB}",
                 "collective: {op: all_to_all, size: 50KB, iterations: 2, compute: 3us}",
                 "background: {from: h1, to: h0, rate: 5G, duration: 30us}"});
}

TEST(Threads, ChangeNothingInRandomScenarios) {
  size_t captured = 0;
  for_any_fabric([&](const std::string& yaml) {
    Assignments changes = from_to(0, 1) == 0 ? any_trouble(yaml) : Assignments();
    changes.insert(
        changes.end(),
        {"stop=300us", "series.points=64", fmt::format("traffic.1={{{}}}", any_more_traffic()),
         R"(capture=[{at: "h0:eth0", file: h0.pcap, snap_length: 96}])",
         fmt::format("switches.routing={}", one_of({"ecmp", "ecmp", "adaptive"}))});
    if (from_to(0, 3) == 0) changes.push_back("hosts.cc=" + source_path("controllers/rtt-aimd"));
    captured += one_output_on_any_threads(yaml, changes).at("h0.pcap").size();
  });
  EXPECT_GT(captured, 100'000);
}

TEST(Threads, ChangeNothingWhenConfigsDecideWhereFramesGo) {
  const std::string yaml = RoutedFabric::overlay().yaml("{from: all, to: all, size: 40KB, qps: 2}");
  const Output output = one_output_on_any_threads(
      yaml, {"stop=200us", "hosts.spray=oblivious",
             "faults=[{link: [leaf0, spine1], down: true, at: 9us}]",
             R"(capture=[{at: "leaf0:swp3", file: up.pcap, snap_length: 128}])"});
  EXPECT_GT(output.at("up.pcap").size(), 10'000);
}

TEST(Threads, ACapturedNakShowsNoTelemetryHandle) {
  one_output_on_any_threads(R"(
stop: 100us
topology: {leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 3}}
hosts: {cc: hpcc, nic_params: {selective_repeat: true, reorder_time: 1us}}
traffic: [flows: {from: h1-5, to: h0}]
faults: [{link: [leaf0, h0], drop: 2%}]
capture: [{at: h0, file: h0.pcap, snap_length: 96}])",
                            {});
}

constexpr const char* kTwoRacks = R"(
stop: 200us
topology: {leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 4}}
traffic: [{flows: {from: all, to: h0}}])";

TEST(Threads, LeaveEachNicItsGlobalsAndPrintsInOneOrder) {
  for (const char* const ballast : {"1", "100000"}) {
    const Files files;
    write_controller(files, "cc",
                     fmt::format(R"(static uint32_t seen[{}];
        if (++seen[0] % 3 == 0) doca_pcc_dev_printf("%u events\n", seen[0]);
        results->rate = (1 << 20) / (1 + seen[0] % 7);)",
                                 ballast));
    const Output output = one_output_on_any_threads(
        kTwoRacks, {"hosts.cc=" + files.path_of("cc"), "hosts.nic=ideal", "log_events=2",
                    "commands=[{at: 100us, hosts: h5-7, cc: dcqcn}]"});
    EXPECT_THAT(output.at("controller.log"), testing::HasSubstr("30 events"));
  }
}

TEST(Threads, FindADeadlockAtTheSameMoment) {
  const std::string file = source_path("examples/lossless/deadlock.yaml");
  const LoadedScenario loaded = load_scenario(file, {});
  const Output alone = output_on(1, loaded);
  EXPECT_THAT(alone.at("summary.json"), testing::HasSubstr("pfc-deadlock"));
  EXPECT_TRUE(output_on(3, loaded) == alone);
}

TEST(Threads, CatchACrashOnAnyOfThem) {
  const Files files;
  write_controller(files, "cc", kCrashAtACnp);
  const LoadedScenario loaded =
      read_scenario({"s.yaml", kTwoRacks}, {{}, {}, {"hosts.cc=" + files.path_of("cc")}});
  Simulation simulation(loaded.scenario, 4);
  simulation.share_every_turn();
  EXPECT_THAT(codes_of(simulation.run().findings), testing::Contains("controller-crash"));
}

// It has enough ports and flows for threads to share its building and collection.
constexpr const char* kManyPortsAndFlows = R"(
topology: {leaf_spine: {leaves: 12, spines: 40, hosts_per_leaf: 4}}
traffic: [{flows: {from: all, to: all, size: 2KB}}])";

TEST(Threads, ChangeNothingInBuildingAndCollectingALargeRun) {
  const Output output = one_output_on_any_threads(kManyPortsAndFlows, {});
  EXPECT_GT(std::ranges::count(output.at("flows.csv"), '\n'), 2 * kItemsInATask);
  EXPECT_GT(std::ranges::count(output.at("ports.csv"), '\n'), kItemsInATask);
}

TEST(Threads, FindTheSamePathsOfManyFlowsByConfigs) {
  const LoadedScenario loaded = read_scenario(
      {"s.yaml", RoutedFabric::overlay().yaml("{from: all, to: all, size: 1KB, qps: 128}")});
  const Output alone = output_on(1, loaded);
  EXPECT_GT(std::ranges::count(alone.at("flows.csv"), '\n'), kItemsInATask);
  EXPECT_TRUE(output_on(2, loaded) == alone);
}

void expect_one_refusal_on_any_threads(const Assignments& assignments, const std::string& words) {
  const LoadedScenario loaded =
      read_scenario({"s.yaml", kManyPortsAndFlows}, {{}, {}, assignments});
  for (const size_t threads : {1U, 2U, 3U, 8U}) {
    EXPECT_THAT([&] { const Simulation simulation(loaded.scenario, threads); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(words)))
        << threads << " threads";
  }
}

// That leaf is in the last shard, and every shard has spines.
TEST(Threads, RefuseTheFirstSwitchThatCannotBeBuilt) {
  expect_one_refusal_on_any_threads({"nodes={leaf11: {asic_params: {buffer: 100KB}}, "
                                     "spine0-39: {asic_params: {buffer: 100KB}}}"},
                                    "switch leaf11 ");
}

TEST(Threads, RefuseTheFirstFlowThatHasNoPath) {
  expect_one_refusal_on_any_threads(
      {"nodes={leaf9-11: {config: nv set interface swp2 link state down}}"},
      "from host h0 to host h37");
}

TEST(Threads, AreNotStartedForASmallRun) {
  const LoadedScenario loaded = read_scenario({"s.yaml", kTwoRacks});
  EXPECT_EQ(Simulation(loaded.scenario, 0).threads(), 1);
}

}  // namespace
}  // namespace rocelab
