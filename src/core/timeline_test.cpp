#include "core/timeline.h"

#include <numeric>

#include "support/trial.h"

namespace rocelab {
namespace {

TEST(Timeline, KeepsEverySumAndTheLonePeakHoweverLongItRuns) {
  const TimeGrid first{Time(), 100_ns, 32};
  Timeline sums(Timeline::Keeps::kSum, first);
  Timeline peaks(Timeline::Keeps::kPeak, first);
  constexpr int64_t kSteps = 100'000;
  for (int64_t step = 1; step <= kSteps; ++step) {
    sums.add(Time(1_us * step), 3);
    peaks.hold(step == 777 ? 1000 : 1, Time(1_us * step));
  }
  const TimeGrid last = first.reaching(Time(1_us * kSteps));
  const std::vector<int64_t> added = sums.values(last, 32);
  EXPECT_EQ(std::accumulate(added.begin(), added.end(), int64_t{0}), 3 * kSteps);
  const std::vector<int64_t> highest = peaks.values(last, 32);
  EXPECT_EQ(highest[last.index_of(Time(777_us))], 1000);
  EXPECT_EQ(std::ranges::count(highest, 1000), 1);
}

}  // namespace
}  // namespace rocelab
