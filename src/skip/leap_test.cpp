#include "api/run.h"
#include "core/text_file.h"
#include "support/controller_source.h"
#include "support/skip_trial.h"

namespace rocelab {
namespace {

using testing::HasSubstr;

std::string on_leap_star(const std::string& traffic, const std::string& hosts = "cc: dcqcn") {
  return fmt::format(
      "topology: {{star: {{hosts: 5}}, speed: 25G}}\nhosts: {{roce_mtu: 4096, {}}}\ntraffic: [{}]",
      hosts, traffic);
}

constexpr const char* kLeapIncast = "flows: {from: h1-4, to: h0, size: 300MB}";

TEST(ExactLeap, PassesOverMostOfALoneFlowAndOfARing) {
  for (const char* const traffic :
       {"flows: {from: h1, to: h0, size: 200MB}", "collective: {op: all_reduce, size: 80MB}"}) {
    const SkipTrial trial(on_leap_star(traffic), "exact");
    EXPECT_TRUE(trial.has_one_digest()) << traffic;
    EXPECT_GT(trial.share(), 0.85) << traffic;
  }
}

// A pipeline's next send comes in the middle of a period, so the fabric must catch up with its job.
TEST(ExactLeap, EndsWhenAnApplicationDoesSomethingNew) {
  const SkipTrial trial(
      on_leap_star("training: {model: {layers: 4, hidden: 4096, heads: 16}, pp: 4, "
                   "dp: 1, batch: 4, sequence: 4096}"),
      "exact");
  EXPECT_TRUE(trial.has_one_digest());
  EXPECT_GT(trial.share(), 0.1);
}

TEST(ExactLeap, IsNotMadeUnderAControllerWhoseStateIsUnknown) {
  const Files files;
  write_controller(files, "counts", "if (++ctx->data[0] == 2000) results->rate /= 2;");
  const SkipTrial trial(
      on_leap_star("flows: {from: h1, to: h0, size: 60MB}", "cc: " + files.path_of("counts")),
      "exact");
  EXPECT_EQ(trial.share(), 0);
  EXPECT_TRUE(trial.has_one_digest());
}

TEST(ExactLeap, LeavesACaptureEveryPacket) {
  const Files folder;
  const std::string yaml = on_leap_star("flows: {from: h1, to: h0, size: 40MB}");
  const auto skipped_hops = [&](const std::string& more) {
    return ScenarioRun(read_scenario({"s.yaml", yaml + more}),
                       {.writes_files = true, .folder = folder.path()})
        .results()
        .skipping.exact_hops;
  };
  EXPECT_GT(skipped_hops(""), 0);
  EXPECT_EQ(skipped_hops("\ncapture: [{at: 'sw0:swp1', file: a.pcap}]"), 0);
}

TEST(ExactLeap, DoesNotMoveTheTimeAtWhichADeadlockIsFound) {
  const std::string path = source_path("examples/lossless/deadlock.yaml");
  std::string traffic = "traffic=[flows: {from: h0, to: h1, size: 30MB}";
  for (int host = 0; host < 4; ++host)
    traffic += fmt::format(", flows: {{from: h{}, to: h{}, size: 8MB, qps: 2, start: 2ms}}", host,
                           (host + 2) % 4);
  const auto results_of = [&](const std::string& skip) {
    const Assignments changes{"switches.config=nv set qos roce", traffic + "]", "skip=" + skip};
    const ScenarioRun run(read_scenario({path, read_text_file(path, {})}, {{}, {}, changes}), {});
    return std::pair(run.results().digest, run.results().deadlocks.size());
  };
  const auto exact = results_of("exact");
  EXPECT_EQ(exact.second, 1);
  EXPECT_EQ(exact, results_of("none"));
}

TEST(SteadyLeap, SkipsMostOfAnIncastAndKnowsItsError) {
  for (const char* const hosts : {"cc: swift", "cc: dctcp, spray: oblivious"}) {
    const SkipTrial trial(on_leap_star(kLeapIncast, hosts), "steady");
    EXPECT_GT(trial.share(), 0.7) << hosts;
    EXPECT_LT(trial.true_error(), 0.01) << hosts;
    EXPECT_LE(trial.true_error(), trial.skipping().time_error) << hosts;
    EXPECT_GT(trial.skipping().samples, 0) << hosts;
    EXPECT_TRUE(trial.skipped.all_finished()) << hosts;
    EXPECT_NEAR(trial.skipped.port("sw0:swp1").utilization,
                trial.every.port("sw0:swp1").utilization, 0.01);
  }
}

// With windows of a packet or two, these flows take turns to lead, and then lock into unfair
// shares.
TEST(SteadyLeap, DoesNotEvenOutFlowsThatWanderFar) {
  const SkipTrial trial(on_leap_star(kLeapIncast, "cc: hpcc"), "steady");
  for (size_t flow = 0; flow < 4; ++flow)
    EXPECT_NEAR(ratio(trial.skipped.flow(flow).lifetime(), trial.every.flow(flow).lifetime()), 1,
                0.05);
}

// The program crashes if its clock ever jumps, or goes back.
TEST(SteadyLeap, HidesItselfFromAUsersController) {
  const Files files;
  write_controller(files, "watches", R"(
  const uint32_t now = doca_pcc_dev_get_timer_lo();
  if (ctx->data[1] && now - ctx->data[0] > 400) *(volatile int *)0 = 1;
  ctx->data[0] = now;
  ctx->data[1] = 1;
  results->rate = DOCA_PCC_DEV_MAX_RATE / 5;)");
  const SkipTrial trial(on_leap_star(kLeapIncast, "cc: " + files.path_of("watches")), "steady");
  EXPECT_EQ(trial.skipped.results().ending, Ending::kFlowsOver);
  EXPECT_GT(trial.share(), 0.8);
  EXPECT_LT(trial.true_error(), 0.005);
}

// This profile's NIC sends a little faster than its switch, so the queue gains a packet in 60 us.
TEST(SteadyLeap, DoesNotHoldBackAQueueThatCreeps) {
  const SkipTrial trial(
      "topology: {star: {hosts: 2}}\nhosts: {nic: ns3-hpcc, roce_mtu: 4096}\n"
      "traffic: [flows: {from: h0, to: h1, size: 50MB, qps: 2}, "
      "flows: {from: h0, to: h1, size: 5000, start: 2ms}]",
      "steady");
  EXPECT_NEAR(ratio(trial.skipped.flow(2).lifetime(), trial.every.flow(2).lifetime()), 1, 0.05);
}

TEST(SteadyLeap, EndsAtAFault) {
  const std::string yaml = on_leap_star(kLeapIncast, "cc: dctcp");
  const SkipTrial trial(yaml, "steady", {"faults=[{link: [sw0, h0], speed: 10G, at: 180ms}]"});
  EXPECT_GT(trial.every.results().end, Time(600_ms));
  EXPECT_LT(trial.true_error(), 0.01);
  EXPECT_GT(trial.share(), 0.5);
  for (const auto& [from, until] : trial.skipping().stretches)
    EXPECT_TRUE(until <= Time(180_ms) || from >= Time(180_ms));
}

TEST(SteadyLeap, CarriesARingsMessagesAndLosesNone) {
  const SkipTrial trial(on_leap_star("collective: {op: all_reduce, size: 400MB}", "cc: hpcc"),
                        "steady");
  EXPECT_GT(trial.skipping().approximate_hops, trial.skipped.totals().packet_hops / 2);
  EXPECT_LE(trial.true_error(), trial.skipping().time_error);
  EXPECT_LT(trial.skipping().time_error, 0.01);
  EXPECT_EQ(trial.skipped.flow(0).delivered, trial.every.flow(0).delivered);
}

TEST(SteadyLeap, LeavesTrafficThatNeverSettlesExactAndSaysWhy) {
  const SkipTrial trial(
      on_leap_star("poisson: {sizes: websearch, load: 50%, duration: 20ms}", "cc: hpcc"), "steady");
  EXPECT_TRUE(trial.has_one_digest());
  EXPECT_FALSE(trial.skipping().is_approximate());
  EXPECT_THAT(trial.skipping().obstacle, HasSubstr("flows"));
}

}  // namespace
}  // namespace rocelab
