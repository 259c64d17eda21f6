// Random topologies, speeds, devices, traffic and faults. Every Trial checks that bytes are
// conserved and that the buffers' accounts return to zero.
// A failure prints its scenario. RC_PARAMS="seed=N max_success=N" explores further.
#include <fmt/format.h>
#include <rapidcheck.h>

#include <cstdlib>

#include "audit/fabric_audit.h"
#include "support/trial.h"

namespace rocelab {
namespace {

const char* one_of(const std::vector<const char*>& choices) { return *rc::gen::elementOf(choices); }
int from_to(int least, int most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

std::string any_shape() {
  switch (from_to(0, 3)) {
    case 0:
      return "direct: {}";
    case 1:
      return fmt::format("star: {{hosts: {}}}", from_to(2, 9));
    case 2:
      return fmt::format("leaf_spine: {{leaves: {}, spines: {}, hosts_per_leaf: {}}}",
                         from_to(2, 3), from_to(1, 3), from_to(1, 4));
    default:
      return "fat_tree: {k: 4}";
  }
}

// A lossless fabric whose pools are small enough to pause.
std::string any_fabric() {
  const std::vector speeds{"10G", "25G", "40G", "56G", "100G", "200G", "400G", "800G"};
  std::string yaml = fmt::format(
      "seed: {}\ntopology: {{{}, speed: {}, uplink_speed: {}, delay: {}ns}}\n"
      "hosts: {{nic: {}, cc: {}, roce_mtu: {}, message: {}}}\n"
      "traffic:\n- flows: {{from: all, to: h0, size: {}, qps: {}}}\n- permutation: {{size: {}, "
      "start: {}us}}\n",
      from_to(0, 1000), any_shape(), one_of(speeds), one_of(speeds), from_to(10, 3000),
      one_of({"bluefield-3", "ideal"}),
      one_of({"none", "none", "dcqcn", "dcqcn-ns3", "hpcc", "timely", "dctcp", "swift",
              "dcqcn-paper", "ztr-pm", "ztr-multipath-credits", "ztr-window-probeless"}),
      256 << from_to(0, 4), one_of({"1000B", "64KiB", "flow"}), from_to(1, 200'000), from_to(1, 2),
      from_to(1, 100'000), from_to(0, 20));
  const char* const asic = one_of({"spectrum", "spectrum-3", "spectrum-4"});
  for (Bytes buffer = 256_KiB;; buffer = buffer.scaled(1.1)) {
    std::string whole = fmt::format("{}switches: {{asic: {}, asic_params: {{buffer: {}}}}}\n", yaml,
                                    asic, buffer.count());
    if (refusal_of(whole) == "accepted") return whole;
    RC_ASSERT(buffer < 1000_MB);
  }
}

// Faults that end, so that every flow can finish.
Assignments any_trouble(const std::string& yaml) {
  const Topology topology = read_scenario({"s.yaml", yaml}).scenario.topology;
  std::vector<std::string> faults;
  for (int count = from_to(1, 4); count > 0; --count) {
    Link link = *rc::gen::elementOf(topology.links());
    if (from_to(0, 1) == 0) std::swap(link.a, link.b);
    const int at = from_to(0, 30);
    faults.push_back(
        fmt::format("{{link: [{}, {}], {}, at: {}us, until: {}us}}",
                    topology.node(link.a.node).name, topology.node(link.b.node).name,
                    one_of({"drop: 1%", "drop: 30%", "drop: 100%", "mark: 50%", "down: true"}), at,
                    at + from_to(1, 200)));
  }
  return {one_of({"hosts.tos=106", "hosts.nic=ns3-hpcc"}),
          fmt::format("faults=[{}]", fmt::join(faults, ", ")),
          fmt::format("switches.pfc={}", one_of({"true", "false"})),
          "hosts.nic_params.retry_limit=1000",
          fmt::format("hosts.nic_params.selective_repeat={}", one_of({"true", "false"}))};
}

template <class Property>
void check(Property property) {
  setenv("RC_PARAMS", "seed=1 max_success=40 noshrink=1", 0);
  EXPECT_TRUE(rc::check([&] {
    const std::string yaml = any_fabric();
    RC_LOG(yaml);
    property(yaml);
    RC_ASSERT_FALSE(testing::Test::HasFailure());
  }));
}

TEST(Property, NothingIsLostWhenLosslessAndNoFlowBeatsItsIdealTime) {
  int64_t pauses = 0;
  check([&](const std::string& yaml) {
    const Trial trial(yaml);
    RC_ASSERT(trial.all_finished());
    RC_ASSERT(trial.totals().drops == 0);
    // The ideal is for one path, and a flow that sprays has several.
    for (const FlowResult& flow : trial.results().flows)
      RC_ASSERT(flow.lifetime() >= flow.ideal || yaml.find("cc: ztr") != std::string::npos);
    pauses += trial.totals().pause_frames;
    RC_ASSERT(trial.results().deadlocks.empty());
    const FabricAudit audit = audit_fabric(trial.scenario(), Given::kScenario);
    RC_ASSERT(std::ranges::count(audit.findings, Severity::kError, &Finding::severity) == 0);
  });
  EXPECT_GT(pauses, 1000);
}

TEST(Property, EveryFlowFinishesOnceTheFaultsEnd) {
  int64_t drops = 0;
  check([&](const std::string& yaml) {
    const Assignments trouble = any_trouble(yaml);
    RC_LOG(fmt::format("{}", fmt::join(trouble, "\n")));
    const Trial trial(yaml, trouble);
    RC_ASSERT(trial.all_finished());
    drops += trial.totals().drops;
  });
  EXPECT_GT(drops, 1000);
}

TEST(Property, OneSeedGivesOneDigestAndSoDoesTheResolvedScenario) {
  check([](const std::string& yaml) {
    const LoadedScenario loaded = read_scenario({"s.yaml", yaml}, {{}, {}, any_trouble(yaml)});
    RC_LOG(loaded.resolved_yaml);
    RC_ASSERT(Trial(loaded).results().digest == Trial(loaded.resolved_yaml).results().digest);
    RC_ASSERT(read_scenario({"s.yaml", loaded.resolved_yaml}).resolved_yaml ==
              loaded.resolved_yaml);
  });
}

// A fault that does nothing still cuts a window in two, and shifts all those after it.
TEST(Property, ResultsDoNotDependOnWhereWindowsFall) {
  check([](const std::string& yaml) {
    const Topology topology = read_scenario({"s.yaml", yaml}).scenario.topology;
    const std::string idle =
        fmt::format("faults=[{{link: [h0, {}], drop: 0%, at: {}ns}}]",
                    topology.node(topology.far_end({0, 0}).node).name, from_to(1, 5000));
    RC_ASSERT(Trial(yaml).results().digest == Trial(yaml, {idle}).results().digest);
  });
}

}  // namespace
}  // namespace rocelab
