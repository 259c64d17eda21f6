#include "skip/steady_rates.h"

#include "support/trial.h"

namespace rocelab {
namespace {

RateSample sample_of_rates(std::array<int64_t, 3> mbps, NodeId destination) {
  return {{1_Mbps * mbps[0], 1_Mbps * mbps[1], 1_Mbps * mbps[2]},
          1_Mbps * (mbps[0] + mbps[1] + mbps[2]) / 3,
          destination};
}

Duration reach_of_rates(const std::vector<RateSample>& flows) {
  return SteadyRates(flows, 1_ms).reach();
}

TEST(SteadyRates, ATrendReachesLessFarThanNoiseOfItsSize) {
  const Duration trend = reach_of_rates({sample_of_rates({9990, 10000, 10010}, 0)});
  EXPECT_THAT(trend, between(5_ms, 10_ms));
  EXPECT_GT(reach_of_rates({sample_of_rates({9990, 10010, 10000}, 0)}), trend * 4);
  EXPECT_EQ(reach_of_rates({sample_of_rates({9000, 11000, 10000}, 0)}), Duration());
}

TEST(SteadyRates, FlowsOfAnIncastThatTakeTurnsHaveOneRate) {
  const std::vector flows{sample_of_rates({4000, 6000, 5300}, 7),
                          sample_of_rates({6000, 4000, 4700}, 7)};
  const SteadyRates rates(flows, 1_ms);
  EXPECT_EQ(rates.rate_of(0), 5_Gbps);
  EXPECT_GT(rates.reach(), 100_ms);
  EXPECT_GT(rates.stray_of(0, 4_ms), 0.01);
}

TEST(SteadyRates, ALastingUnfairnessIsKept) {
  const std::vector flows{sample_of_rates({6000, 6010, 5990}, 7),
                          sample_of_rates({4000, 3990, 4010}, 7)};
  EXPECT_EQ(SteadyRates(flows, 1_ms).rate_of(0), 6_Gbps);
}

}  // namespace
}  // namespace rocelab
