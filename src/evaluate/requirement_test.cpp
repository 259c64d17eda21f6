#include "evaluate/requirement.h"

#include "evaluate/dimension.h"
#include "support/trial.h"

namespace rocelab {
namespace {

using testing::HasSubstr;

std::vector<RunRecord> runs_with(const std::string& metric, const std::vector<double>& values,
                                 double finished = 10) {
  std::vector<RunRecord> runs;
  for (const double value : values)
    runs.emplace_back(Job(), std::nullopt).metrics = {{metric, value},
                                                      {"flows.finished", finished}};
  return runs;
}

bool holds(const std::string& text, const std::vector<double>& values,
           const std::vector<double>& baseline) {
  const Requirement requirement(text, {});
  return requirement
      .judge(runs_with(requirement.metric(), values), runs_with(requirement.metric(), baseline))
      .is_met;
}

TEST(Requirement, AFixedBoundHoldsInEveryRunAndARelativeOneOnTheMean) {
  EXPECT_TRUE(holds("drops <= 2", {0, 2}, {0, 0}));
  EXPECT_FALSE(holds("drops <= 2", {0, 3}, {0, 0}));
  EXPECT_FALSE(holds("drops < 2", {0, 2}, {0, 0}));
  EXPECT_FALSE(holds("drops == 1", {0, 2}, {0, 0}));
  for (const char* const text : {"drops<=1.5*baseline", "drops <= baseline * 1.5",
                                 "drops ≤ 150% × baseline", "drops <= baseline + 1"}) {
    EXPECT_TRUE(holds(text, {1, 5}, {2, 2})) << text;
    EXPECT_FALSE(holds(text, {2, 5}, {2, 2})) << text;
  }
  EXPECT_TRUE(holds("queue_bytes.p99 <= 1.5 MB", {1.5e6}, {0}));
  EXPECT_FALSE(holds("goodput_gbps >= 90G", {89.9}, {0}));
}

TEST(Requirement, RefusesWhatIsMalformed) {
  for (const char* const text :
       {"drops", "<= 3", "drops <=", "drops =< 3", "drops <= many", "drops <= 2 baseline",
        "1 < drops < 3", "drops <= 0 * baseline", "drops <= 3KB", "drops <= nan"})
    EXPECT_THROW(Requirement(text, {}), InputError) << text;
}

TEST(Requirement, ASlowdownThatLeavesFlowsOutDoesNotCount) {
  const Judgement judgement =
      Requirement("slowdown.p99 <= baseline", {})
          .judge(runs_with("slowdown.p99", {1}, 5), runs_with("slowdown.p99", {9}));
  EXPECT_FALSE(judgement.is_met);
  EXPECT_THAT(judgement.evidence, HasSubstr("Only 5 flows finished"));
}

TEST(Statistics, IntervalsAreStudentsAndDifferencesArePaired) {
  const Estimate five = estimate_of({1, 2, 3, 4, 5}).value_or(Estimate());
  EXPECT_DOUBLE_EQ(five.mean, 3);
  EXPECT_NEAR(five.margin.value_or(0), 1.963, 0.001);
  const auto wide = runs_with("cnps", {100, 200, 300});
  EXPECT_EQ(difference_text(runs_with("cnps", {110, 210, 310}), wide, "cnps"), "+5.0%");
  EXPECT_EQ(difference_text(runs_with("cnps", {130, 190, 310}), wide, "cnps"),
            "+5.0%, within the noise");
  EXPECT_EQ(difference_text(wide, wide, "cnps"), "the same");
}

TEST(Dimension, GivesValuesInTheUnitsOfItsRange) {
  const auto middle = [](const std::string& range) {
    return Dimension(Varied("k=" + range)).value_at(0.5);
  };
  EXPECT_EQ(middle("10KB..1MB"), "100KB");
  EXPECT_EQ(middle("2..6"), "4");
  EXPECT_EQ(middle("0..1.0"), "0.5");
  EXPECT_EQ(middle("20%..80%"), "50%");
  EXPECT_EQ(middle("0..40us"), "20us");
  EXPECT_EQ(middle("a,b,c"), "b");
  for (const char* const range : {"5..5", "9..1", "..4", "7", "10..2MB", "1us..2KB"})
    EXPECT_THROW(middle(range), InputError) << range;
}

}  // namespace
}  // namespace rocelab
