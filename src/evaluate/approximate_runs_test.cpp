#include "evaluate/approximate_runs.h"

#include "evaluate/ranking.h"
#include "support/trial.h"

namespace rocelab {
namespace {

using testing::HasSubstr;

// One run, whose figure has this value. Its time may be wrong by `error`, and a flow's by 5 times
// that.
std::vector<RunRecord> run_with_skip_error(const std::string& metric, double value,
                                           std::optional<double> error) {
  std::vector<RunRecord> runs{{Job(), std::nullopt}};
  runs[0].summary = {{"findings", Json::array()}};
  runs[0].metrics = {{metric, value}, {"jobs.0.step_ns", 1000}};
  if (!error) return runs;
  runs[0].metrics.insert(runs[0].metrics.end(), {{"run.skipped", 0.9},
                                                 {"run.skipped_exactly", 0.1},
                                                 {"run.skip_error.time", *error},
                                                 {"run.skip_error.completion", 5 * *error}});
  return runs;
}

bool wins_under_skip_error(const std::string& metric, double best, double next,
                           std::optional<double> error) {
  const auto first = run_with_skip_error(metric, best, error);
  const auto second = run_with_skip_error(metric, next, error);
  const Contenders all{{"a", first}, {"b", second}};
  return Ranking(all, metric).winner() == 0;
}

TEST(ApproximateRuns, NoWinnerIsCalledByLessThanTheErrors) {
  EXPECT_TRUE(wins_under_skip_error("jobs.0.step_ns", 1000, 1015, std::nullopt));
  EXPECT_FALSE(wins_under_skip_error("jobs.0.step_ns", 1000, 1015, 0.01));
  EXPECT_TRUE(wins_under_skip_error("jobs.0.step_ns", 1000, 1025, 0.01));
  EXPECT_FALSE(wins_under_skip_error("slowdown.p99", 10, 10.9, 0.01));
  EXPECT_TRUE(wins_under_skip_error("slowdown.p99", 10, 11.2, 0.01));
  // A part of a step has the error of the whole.
  EXPECT_FALSE(wins_under_skip_error("jobs.0.exposed_ns", 10, 25, 0.01));
  EXPECT_TRUE(wins_under_skip_error("jobs.0.exposed_ns", 10, 35, 0.01));
  EXPECT_FALSE(wins_under_skip_error("queue_bytes.p99", 10, 1000, 0.0));
  EXPECT_TRUE(wins_under_skip_error("queue_bytes.p99", 10, 1000, std::nullopt));
}

TEST(ApproximateRuns, TheAnswerAndTheDifferencesSaySo) {
  const auto exact = run_with_skip_error("goodput_gbps", 100, std::nullopt);
  const auto steady = run_with_skip_error("goodput_gbps", 100.5, 0.01);
  EXPECT_EQ(difference_text(steady, exact, "goodput_gbps"), "+0.5%, within the error");
  EXPECT_EQ(difference_text(run_with_skip_error("drops", 3, 0.01),
                            run_with_skip_error("drops", 2, 0.01), "drops"),
            "+50%, error unknown");
  EXPECT_EQ(approximate_runs_note(exact), "");
  Study study("compare", "", "");
  study.runs = {exact[0], steady[0]};
  const Contenders all{{"a", exact}, {"b", steady}};
  Ranking(all, "goodput_gbps").tell({}, study);
  EXPECT_TRUE(study.own["winner"].is_null());
  const std::string said = "1 of 2 runs is approximate, with an error of up to 1% in time and 5%";
  EXPECT_THAT(study.own["answer"].get<std::string>(), HasSubstr(said));
  EXPECT_THAT(study.page.html(), HasSubstr(said));
}

}  // namespace
}  // namespace rocelab
