#include "support/skip_trial.h"
#include "workload/reuse/pace.h"

namespace rocelab {
namespace {

using testing::HasSubstr;

std::string job_to_reuse(const std::string& entry) {
  return fmt::format(
      "topology: {{rail: {{servers: 4, rails: 2, spines: 2}}, speed: 100G}}\n"
      "hosts: {{roce_mtu: 4096}}\ntraffic: [{}]",
      entry);
}

std::string step_to_reuse(const std::string& more = "") {
  return job_to_reuse(
      fmt::format("training: {{model: {{layers: 4, hidden: 1024, heads: 8}}, pp: 4, tp: 2, batch: "
                  "96, sequence: 1024{}}}",
                  more));
}

TEST(TransferReuse, SkipsMostOfAStepWithinItsError) {
  const SkipTrial trial(step_to_reuse(", steps: 2"), "steady");
  EXPECT_GT(trial.share(), 0.8);
  EXPECT_LE(trial.true_error(), trial.skipping().time_error);
  EXPECT_LT(trial.skipping().time_error, 0.01);
  EXPECT_GT(trial.skipping().samples, 0);
}

TEST(TransferReuse, CountsEveryByteAndFrameThatItSkips) {
  const SkipTrial trial(step_to_reuse(), "steady");
  const JobBytes& bytes = trial.skipped.results().jobs[0].real.bytes;
  EXPECT_EQ(bytes.network.each, trial.every.results().jobs[0].real.bytes.network.each);
  EXPECT_EQ(trial.skipped.totals().packet_hops, trial.every.totals().packet_hops);
  for (size_t at = 0; const PortResult& port : trial.every.results().ports) {
    const PortResult& skipped = trial.skipped.results().ports[at++];
    EXPECT_EQ(skipped.sent.bytes, port.sent.bytes);
    EXPECT_EQ(skipped.row(kRocePriority).group.received.frames,
              port.row(kRocePriority).group.received.frames);
  }
  for (size_t flow = 0; flow < trial.every.results().flows.size(); ++flow)
    EXPECT_EQ(trial.skipped.flow(flow).delivered, trial.every.flow(flow).delivered);
}

TEST(TransferReuse, LearnsAfreshAfterAFault) {
  const Time end = Trial(step_to_reuse()).results().end;
  const std::string fault = fmt::format("faults=[{{link: [h2, leaf0], speed: 10G, at: {}}}]",
                                        to_string(end.since_zero() / 2));
  const SkipTrial trial(step_to_reuse(), "steady", {fault});
  EXPECT_GT(trial.every.results().end - end, end.since_zero() / 2);
  EXPECT_LT(trial.true_error(), 0.01);
  EXPECT_GT(trial.share(), 0.3);
}

TEST(TransferReuse, LeavesALaterJobToStartInItsOwnTime) {
  const SkipTrial trial(
      job_to_reuse("collective: {op: all_reduce, algorithm: nccl, size: 4MB, start: 5ms}, "
                   "collective: {op: all_reduce, algorithm: nccl, size: 2MB, iterations: 8}"),
      "steady");
  EXPECT_TRUE(trial.skipping().is_approximate());
  EXPECT_TRUE(trial.skipped.all_finished());
  EXPECT_LT(trial.true_error(), 0.01);
}

TEST(TransferReuse, DoesNotMultiplyWhatAFaultDidOnce) {
  const std::string yaml =
      "topology: {star: {hosts: 4}}\nhosts: {roce_mtu: 4096}\n"
      "traffic: [collective: {op: all_reduce, algorithm: nccl, size: 4MB, iterations: 80}]";
  const SkipTrial storm(yaml, "steady",
                        {"faults=[{host: h1, pause_storm: true, at: 10ms, until: 15ms}]"});
  EXPECT_GT(storm.share(), 0.5);
  EXPECT_GT(storm.every.totals().pause_frames, 0);
  EXPECT_EQ(storm.skipped.totals().pause_frames, storm.every.totals().pause_frames);
  const SkipTrial flap(
      yaml, "steady",
      {"faults=[{link: [h1, sw0], flap: {down: 100us, up: 5ms, count: 2}, at: 10ms}]"});
  EXPECT_GT(flap.share(), 0.5);
  EXPECT_THAT(flap.skipped.totals().drops, between(int64_t{1}, 2 * flap.every.totals().drops));
}

TEST(TransferReuse, RunsInFullWhatCrossesALossyLinkOrMeetsOtherTraffic) {
  const std::string entry =
      "collective: {op: all_gather, algorithm: nccl, size: 4MiB, iterations: 20}";
  EXPECT_GT(SkipTrial(job_to_reuse(entry), "steady").share(), 0.7);
  const SkipTrial lossy(job_to_reuse(entry), "steady",
                        {"faults=[{link: [h0, leaf0], drop: 0.0001%}]"});
  EXPECT_TRUE(lossy.has_one_digest());
  EXPECT_THAT(lossy.skipping().obstacle, HasSubstr("loses packets"));
  const SkipTrial shared(job_to_reuse(entry + ", poisson: {sizes: 10KB, load: 5%, duration: 4ms}"),
                         "steady");
  EXPECT_TRUE(shared.has_one_digest());
  EXPECT_THAT(shared.skipping().obstacle, HasSubstr("other traffic"));
}

TEST(TransferReuse, AJobOnAnIdealNetworkIsApproximateToo) {
  const SkipTrial trial(step_to_reuse(", network: ideal"), "steady");
  EXPECT_TRUE(trial.skipping().is_approximate());
  EXPECT_LE(trial.true_error(), trial.skipping().time_error);
}

Effort effort_in(Lot lot, Duration time) {
  Effort effort{};
  effort.of(lot) = time;
  return effort;
}

TEST(TransferPace, TrustsOnlyTheLotsThatItHasChecked) {
  TransferPace pace(90_us, 1_ms);
  EXPECT_FALSE(pace.learn(effort_in(Lot::kAlone, 100_us), Time(), Time(1_ms)));
  EXPECT_EQ(pace.error(Lot::kAlone), 1);
  EXPECT_TRUE(pace.learn(effort_in(Lot::kAlone, 110_us), Time(1_ms), Time(2_ms)));
  EXPECT_THAT(pace.error(Lot::kAlone), between(0.1, 0.2));
  EXPECT_EQ(pace.error(Lot::kCrowded), 1);
}

TEST(TransferPace, ReplicasThatRanTogetherAreOneSample) {
  TransferPace pace(90_us, 1_ms);
  pace.learn(effort_in(Lot::kAlone, 100_us), Time(), Time(1_ms));
  pace.learn(effort_in(Lot::kAlone, 130_us), Time(1_ms), Time(2_ms));
  const double error = pace.error(Lot::kAlone);
  for (int replica = 0; replica < 30; ++replica)
    pace.learn(effort_in(Lot::kAlone, 130_us), Time(1_ms), Time(2_ms));
  EXPECT_EQ(pace.error(Lot::kAlone), error);
}

}  // namespace
}  // namespace rocelab
