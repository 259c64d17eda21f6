// What a run says of skipping. The figures are filled in by hand, so that each case is known.
#include "report/skip_report.h"

#include <rocelab/rocelab.h>

#include "api/run.h"
#include "core/text.h"
#include "lab/whole/present.h"
#include "report/run_page.h"
#include "report/skip_hint.h"
#include "report/terminal.h"
#include "run/fault_cost.h"
#include "support/lab_rig.h"

namespace rocelab {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kPairToSkip =
    "topology: {star: {hosts: 3}}\ntraffic: [flows: {from: h1-2, to: h0, size: 100KB}]";

LoadedScenario pair_to_skip(const Assignments& assignments) {
  return read_scenario({"s.yaml", kPairToSkip}, {{}, {}, assignments});
}

// A run of 1,000 packet-hops, of which it skipped these.
struct ToldSkipping {
  ToldSkipping(const std::string& skip, Skipping skipping)
      : loaded(pair_to_skip({"skip=" + skip})),
        results(ScenarioRun(pair_to_skip({"skip=none"}), {.records_series = true}).results()) {
    results.totals.packet_hops = 1000;
    results.skipping = std::move(skipping);
    add_skip_findings(loaded.scenario, results);
  }

  Json summary() const { return Json::parse(summary_json(loaded.scenario, results, {})); }
  std::string terminal() const {
    return replaced(terminal_summary(loaded.scenario, results, {}), "\n", " ");
  }
  Severity severity() const { return results.findings.back().severity; }

  LoadedScenario loaded;
  Results results;
};

TEST(SkipReport, AnExactSkipShowsOnlyUnderRunAndInTheLineOnSpeed) {
  const ToldSkipping exact("exact", {.exact_hops = 900});
  Json with = exact.summary();
  Json without = ToldSkipping("none", {}).summary();
  EXPECT_EQ(with["run"]["skipped"], 0.9);
  EXPECT_EQ(without["run"]["skipped"], 0);
  EXPECT_FALSE(with["run"].contains("skip_error"));
  with.erase("run");
  without.erase("run");
  EXPECT_EQ(with, without);
  EXPECT_THAT(exact.terminal(),
              AllOf(HasSubstr("90% of them skipped exactly"), Not(HasSubstr("approximate"))));
}

TEST(SkipReport, AnApproximateRunGivesItsShareAndErrorsEverywhere) {
  const ToldSkipping steady("steady", {100, 830, 12, 0.003, 0.02101, {{Time(2_us), Time(9_us)}}});
  const Json run = steady.summary()["run"];
  EXPECT_EQ(run["skipped"], 0.93);
  EXPECT_EQ(run["skipped_exactly"], 0.1);
  EXPECT_EQ(run["skip_error"], Json::parse(R"({"time":0.003,"completion":0.02101,"samples":12})"));
  const std::string said =
      "approximate: 93% of the packet-hops were skipped, with an error of up to 0.3% in time and "
      "2.11% in completion times";
  EXPECT_THAT(steady.terminal(), AllOf(HasSubstr(said), HasSubstr("93% of them skipped.")));
  EXPECT_THAT(finding_in(steady.results.findings, "approximate"),
              AllOf(HasSubstr("83%"), HasSubstr("12 samples"), HasSubstr("are scaled")));
  EXPECT_THAT(run_page(steady.loaded, steady.results),
              AllOf(HasSubstr(said), HasSubstr(R"("skipped":[{"from":2000,"until":9000}])")));
}

TEST(SkipReport, ALargeOrUnmeasuredErrorIsAWarning) {
  EXPECT_EQ(ToldSkipping("steady", {0, 900, 5, 0.01, 0.05}).severity(), Severity::kInfo);
  // Only a job is held to 1%. The time of a run of flows is a completion time.
  ToldSkipping late("steady", {0, 900, 5, -0.011, 0});
  EXPECT_EQ(late.severity(), Severity::kInfo);
  late.results.collectives.emplace_back();
  add_skip_findings(late.loaded.scenario, late.results);
  EXPECT_EQ(late.severity(), Severity::kWarning);
  EXPECT_EQ(ToldSkipping("steady", {0, 900, 5, 0, 0.051}).severity(), Severity::kWarning);
  const ToldSkipping unmeasured("steady", {0, 900});
  EXPECT_EQ(unmeasured.severity(), Severity::kWarning);
  EXPECT_TRUE(unmeasured.summary()["run"]["skip_error"]["time"].is_null());
}

TEST(SkipReport, SteadyThatGainedNothingSaysWhy) {
  const ToldSkipping idle("steady", {.obstacle = "rates never settled"});
  EXPECT_THAT(finding_in(idle.results.findings, "little-skipped"),
              AllOf(HasSubstr("rates never settled"), HasSubstr("results are exact")));
  EXPECT_THAT(idle.terminal(), Not(HasSubstr("approximate")));
  EXPECT_THAT(codes_of(ToldSkipping("steady", {.exact_hops = 900}).results.findings),
              Not(Contains("little-skipped")));
}

TEST(SkipHint, ComesOnceWhenALongExactRunHasFarToGo) {
  using std::chrono::seconds;
  const std::string long_flows = "traffic.0.flows.size=1GB";
  SkipHint hint(pair_to_skip({long_flows}));
  EXPECT_EQ(hint.at(0.01, seconds(5)), "");
  EXPECT_EQ(hint.at(0.9, seconds(20)), "");
  EXPECT_THAT(hint.at(0.1, seconds(20)), HasSubstr("--set skip=steady"));
  EXPECT_EQ(hint.at(0.1, seconds(30)), "");
  const auto is_hinted = [](const Assignments& assignments) {
    return !SkipHint(pair_to_skip(assignments)).at(0, seconds(60)).empty();
  };
  EXPECT_TRUE(is_hinted({"traffic=[collective: {op: all_reduce, hosts: h0-2, size: 1MB}]"}));
  EXPECT_FALSE(is_hinted({"traffic=[poisson: {sizes: websearch, load: 30%, duration: 1s}]"}));
  EXPECT_FALSE(is_hinted({}));
  for (const char* const other :
       {"skip=none", "skip=steady", "capture=[{at: 'sw0:swp1', file: a.pcap}]"})
    EXPECT_FALSE(is_hinted({long_flows, other})) << other;
}

TEST(SkipReport, AFaultsCostDrownsInTheErrorsOfBothRuns) {
  EXPECT_FALSE(joint_skip_error({.exact_hops = 5}, {}));
  const SkipError error =
      joint_skip_error({0, 9, 3, 0.01, 0.03}, {0, 9, 3, 0.01, 0.03}).value_or(SkipError());
  const auto of_step = [](FaultCost::Took with) {
    return FaultCost{.with = {.steps = {with}}, .without = {.steps = {100_ms}}};
  };
  EXPECT_TRUE(drowns_in(of_step(101500_us), error));
  EXPECT_FALSE(drowns_in(of_step(103_ms), error));
  EXPECT_FALSE(drowns_in(of_step(std::nullopt), error));
  EXPECT_TRUE(drowns_in(of_step(200_ms), skip_error_of({0, 9})));
  const auto of_flow = [](Duration with) {
    return FaultCost{.without = {.finished_flows = 1},
                     .worst_flow = FaultCost::Flow{0, with, 100_ms}};
  };
  EXPECT_TRUE(drowns_in(of_flow(105_ms), error));
  EXPECT_FALSE(drowns_in(of_flow(107_ms), error));
}

TEST(SkipReport, ASessionRunsEveryPacketAndSaysSo) {
  const Files files;
  Session session(load(files.write("s.yaml", std::string(kPairToSkip) + "\nskip: steady")));
  const Result result = session.finish();
  EXPECT_THAT(result.summary(), HasSubstr("Every packet is run"));
  EXPECT_EQ(result.metric("run.skipped"), 0);
}

TEST(SkipReport, ALabRunsEveryPacketAndSavesTheKey) {
  LabRig rig(std::string(kPairToSkip) + "\nskip: steady");
  EXPECT_THAT(rig.lab().notes(), Contains(HasSubstr("Every packet is run")));
  EXPECT_THAT(present_scenario(rig.lab(), "inputs").yaml, HasSubstr("skip: steady"));
}

}  // namespace
}  // namespace rocelab
