// Work that must not rest on approximate runs sets `skip: steady` aside, and says so.
// Covers: evaluate course api
#include "support/command_fixture.h"

namespace rocelab {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class ExactPath : public Command {
 protected:
  ExactPath() { write("s.yaml", kSteadyIncast); }

  // Only a run under `skip: steady` has this key.
  static bool was_steady(const Json& summary) { return summary["run"].contains("skip_error"); }

  static constexpr const char* kSteadyIncast =
      "skip: steady\ntopology: {star: {hosts: 5}, speed: 10G}\n"
      "traffic: [flows: {from: h1-4, to: h0, size: 200KB}]";
};

TEST_F(ExactPath, TheGateAndPccCheckTakeIt) {
  write("plan.yaml", "{candidate: dcqcn, scenarios: [s.yaml], seeds: 1}");
  const Json gate = json_of("gate plan.yaml --set topology.speed=1G", 1);
  EXPECT_EQ(std::ranges::count(codes_in(gate), "skip-ignored"), 1);
  EXPECT_EQ(gate["runs"].size(), 4);
  for (const auto& run : gate["runs"]) EXPECT_FALSE(was_steady(run["summary"]));
  EXPECT_THAT(sh("rocelab pcc check dcqcn --set topology.speed=1G --set skip=steady").output,
              HasSubstr("pcc check needs the exact path"));
}

// Only the search has the figure that is required, so the slow standard suite is never reached.
TEST_F(ExactPath, TuneSearchesAsItIsToldAndConfirmsExactly) {
  const ProcessResult result =
      sh("rocelab tune s.yaml --vary hosts.params.rpg_ai_rate=5..50 --maximize goodput_gbps "
         "--budget 2 --seeds 1 --confirm 2 --require 'run.skipped_exactly >= 0' --json");
  const Json tuned = Json::parse(result.output);
  EXPECT_THAT(tuned["answer"].get<std::string>(), HasSubstr("on the exact path"));
  EXPECT_THAT(codes_in(tuned), Not(Contains("skip-ignored")));
  for (const Json& run : tuned["runs"])
    EXPECT_EQ(was_steady(run["summary"]), run["settings"]["stage"] == "search") << run["settings"];
}

TEST_F(ExactPath, GradingTakesItAndRefusesApproximateFigures) {
  write("c/course.yaml", R"(exercises:
  - {name: runs, build: "true", run: rocelab run s.yaml --json, checks: [require: drops <= 0]}
  - {name: kept, build: "true", run: cat kept.json, checks: [require: drops <= 0]})");
  write("work/s.yaml", kSteadyIncast);
  write("work/kept.json", R"({"drops": 0, "run": {"skipped": 0.9, "skipped_exactly": 0}})");
  const Json marks = json_of("course grade c work", 1)["exercises"];
  EXPECT_EQ(marks[0]["status"], "passed");
  EXPECT_THAT(marks[0]["evidence"].get<std::string>(), HasSubstr("It ran exactly"));
  EXPECT_EQ(marks[1]["status"], "failed");
  EXPECT_THAT(marks[1]["evidence"].get<std::string>(), HasSubstr("approximate"));
}

TEST_F(ExactPath, ACalibrationTakesIt) {
  write("m.yaml", R"(fit: [hosts.nic_params.latency]
measurements: [{scenario: ping.yaml, set: {skip: steady}, perftest: one-switch.txt}])");
  EXPECT_THAT(sh(R"(cp "$SRC"/examples/calibrate/* . && rocelab calibrate m.yaml --json)").output,
              HasSubstr("a calibration needs the exact path"));
}

TEST_F(ExactPath, ASweepKeepsEachRunsErrorAndAnNs3ConfigTakesTheKey) {
  const std::string sweep = "sweep s.yaml --vary skip=exact,steady -o out";
  json_of(sweep);
  const Json again = json_of(sweep);
  EXPECT_EQ(again["resumed"], 2);
  EXPECT_FALSE(was_steady(again["runs"][0]["summary"]));
  EXPECT_TRUE(was_steady(again["runs"][1]["summary"]));
  EXPECT_THAT(read("out/runs.csv"), HasSubstr("run.skip_error.time"));
  EXPECT_TRUE(was_steady(summary_of(R"("$SRC/examples/ns3/config.txt" --set skip=steady -o ns3)")));
}

}  // namespace
}  // namespace rocelab
