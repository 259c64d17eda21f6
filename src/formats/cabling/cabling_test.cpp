#include "support/trial.h"

namespace rocelab {
namespace {

using testing::HasSubstr;

// Each is h1 - leaf1 - leaf2 - h2, with a management network.
constexpr const char* kDot = R"(graph lab {
  "oob-mgmt-switch" [function="oob-switch"]
  leaf1 [function="leaf"]
  "h1":"eth1" -- "leaf1":"swp1"
  "leaf1":"swp9" -- "leaf2":"swp9"
  "h2":"eth1" -- "leaf2":"swp1"
  "leaf1":"eth0" -- "oob-mgmt-switch":"swp1"
  "h1":"eth0" -- "oob-mgmt-switch":"swp2"
})";

constexpr const char* kAir = R"({"format": "JSON", "content": {
"nodes": {"h1": {"os": "generic/ubuntu2204"}, "h2": {"os": "generic/ubuntu2204"},
  "leaf1": {"os": "cumulus-vx-5.9.0"}, "leaf2": {"os": "cumulus-vx-5.9.0"},
  "oob-switch-01": {"os": "cumulus-vx-5.9.0"}},
"links": [[{"node": "h1", "interface": "eth1"}, {"node": "leaf1", "interface": "swp1"}],
  [{"node": "leaf1", "interface": "swp9"}, {"node": "leaf2", "interface": "swp9"}],
  [{"node": "h2", "interface": "eth1"}, {"node": "leaf2", "interface": "swp1"}],
  [{"node": "h2", "interface": "eth0"}, {"node": "oob-switch-01", "interface": "swp1"}],
  [{"node": "leaf2", "interface": "swp2"}, "unconnected"]]}})";

constexpr const char* kContainerlab = R"(name: lab
topology:
  defaults: {kind: cvx}
  nodes:
    leaf1: {}
    leaf2:
    h1: {kind: linux}
    h2: {kind: linux}
  links:
    - endpoints: ["h1:eth1", "leaf1:swp1"]
    - endpoints: ["leaf1:swp9", "leaf2:swp9"]
    - endpoints: ["h2:eth1", "leaf2:swp1"]
    - endpoints: ["h2:eth2", "mgmt-net:h2"]
)";

class TopologyFile : public testing::Test, public Files {
 protected:
  std::string scenario_for(const std::string& text) const {
    return "topology: {file: '" + write("lab", text) +
           "'}\ntraffic: [{flows: {from: h1, to: h2, size: 100KB}}]\n";
  }

  // The RoCE modes of leaf1 and leaf2.
  std::string modes_with(const std::string& configs) const {
    const Trial trial(scenario_for(kDot), {"switches.configs=" + configs});
    const auto mode = [&](const char* port) {
      return trial.scenario().switch_at(trial.port(port).end.node).qos.roce_mode;
    };
    return mode("leaf1:swp9") + " " + mode("leaf2:swp9");
  }
};

TEST_F(TopologyFile, EachFormGivesTheSameFabricWithoutItsManagementNetwork) {
  for (const char* const text : {kDot, kAir, kContainerlab}) {
    const Trial trial(scenario_for(text));
    const Topology& topology = trial.scenario().topology;
    EXPECT_EQ(topology.nodes().size(), 4) << text;
    EXPECT_EQ(topology.links().size(), 3) << text;
    EXPECT_EQ(topology.hosts().size(), 2) << text;
    EXPECT_GT(trial.port("leaf2:swp9").received.bytes, 100_KB) << text;
  }
}

TEST_F(TopologyFile, AConfigFindsItsSwitchByFileNameOrHostname) {
  write("configs/leaf1.txt", "nv set qos roce\nnv set interface swp1 link speed 25G");
  write("configs/other.yaml", "- set:\n    system:\n      hostname: leaf2\n");
  const Trial trial(scenario_for(kDot), {"switches.configs=" + path_of("configs"),
                                         "topology.links=[{link: 'leaf1:swp9', cable: 50m}]"});
  const Scenario& scenario = trial.scenario();
  EXPECT_EQ(scenario.topology.cable_at(trial.port("h1:eth1").end).speed, 25_Gbps);
  EXPECT_EQ(scenario.topology.cable_at(trial.port("leaf2:swp9").end).delay, cable_delay(50));
  EXPECT_EQ(scenario.qos_at(trial.port("leaf1:swp9").end).pausing.lossless, bit(3));
  EXPECT_EQ(scenario.qos_at(trial.port("leaf2:swp9").end).pausing.lossless, 0);
}

TEST_F(TopologyFile, FaultsAreRefusedWithTheirPlace) {
  EXPECT_THAT(refusal_of(scenario_for("graph g {\n h1 -- leaf1\n h2 -- -- leaf1\n}")),
              HasSubstr("lab:3"));
  EXPECT_THAT(refusal_of(scenario_for(kContainerlab +
                                      std::string("    - endpoints: ['h1:eth2', 'leaf1:swp9']"))),
              AllOf(HasSubstr("lab:14"), HasSubstr("leaf1:swp9 already has a cable")));
  EXPECT_THAT(refusal_of(scenario_for(kContainerlab +
                                      std::string("    - endpoints: ['h1:eth2', 'laef1:swp3']"))),
              AllOf(HasSubstr("lab:14"), HasSubstr("leaf1")));
  EXPECT_THAT(refusal_of(scenario_for(kDot) +
                         "nodes:\n  leaf1: {config: nv set interface swp7 link mtu 1500}"),
              AllOf(HasSubstr("s.yaml:4"), HasSubstr("swp7")));
}

TEST_F(TopologyFile, DotLosesNoCableInSilence) {
  const std::string links = "h1:a -- leaf1:swp1; h2:a -- leaf2:swp1; leaf1:swp2 -- leaf2:swp2\n";
  const std::string second = "leaf1:swp3 -- leaf2:swp3\n";
  EXPECT_EQ(Trial(scenario_for("strict graph {" + links + second + "};"))
                .scenario()
                .topology.links()
                .size(),
            4);
  EXPECT_THAT(refusal_of(scenario_for("graph {" + links + "}" + second + "}")),
              HasSubstr("lab:2: this is not DOT"));
  EXPECT_THAT(refusal_of(scenario_for("graph {" + links + "} graph {" + second + "}")),
              HasSubstr("more than one graph"));
  EXPECT_THAT(refusal_of(scenario_for("graph {" + links + "leaf1:swp4 -- leaf-3:swp1}")),
              HasSubstr("lab:2: a name that ends in '-3' has no quotes"));
}

TEST_F(TopologyFile, AConfigFindsItsSwitchByAPromptOrAnyFolder) {
  const std::string lossy = "nv set qos roce mode lossy\n";
  EXPECT_EQ(modes_with(write("log.txt", "me@leaf2:mgmt:~$ " + lossy)), "lossless lossy");
  EXPECT_EQ(modes_with(write("log.txt", "me@leaf1:~$ " + lossy + "me@leaf2:~$ nv set qos roce")),
            "lossy lossless");
  write("backup/leaf1/etc/nvue.d/startup.yaml", lossy);
  EXPECT_EQ(modes_with(path_of("backup")), "lossy lossless");
}

TEST_F(TopologyFile, ANamelessConfigGoesToEverySwitchWithARemark) {
  const std::string config = write("leaf01.txt", "nv set qos roce mode lossy");
  EXPECT_EQ(modes_with(config), "lossy lossy");
  const LoadedScenario loaded =
      read_scenario({"s.yaml", scenario_for(kDot)}, {{}, {}, {"switches.configs=" + config}});
  EXPECT_THAT(finding_in(loaded.inputs.remarks_as_findings(), "input-ignored"),
              HasSubstr("every switch"));
}

}  // namespace
}  // namespace rocelab
