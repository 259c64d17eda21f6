#include "fabric/switch/buffer.h"

#include "fabric/switch/depth_histogram.h"
#include "fabric/switch/ecn.h"
#include "fabric/switch/scheduler.h"
#include "support/trial.h"

namespace rocelab {
namespace {

using Verdict = SharedBuffer::Verdict;

const AsicProfile& asic(std::string_view name) {
  return *std::ranges::find(asic_profiles(), name, &AsicProfile::name);
}

double headroom(std::string_view name, Rate speed, const char* cable) {
  return static_cast<double>(
      spectrum_headroom(asic(name), speed, parse_cable(cable, {}), {}).size.count());
}

TEST(Headroom, MatchesThePublishedFormula) {
  EXPECT_NEAR(headroom("spectrum", 100_Gbps, "5m"), 98075, 4);
  EXPECT_NEAR(headroom("spectrum-3", 100_Gbps, "100m"), 134553, 4);
  EXPECT_NEAR(headroom("spectrum-3", 400_Gbps, "100m"), 322036, 4);
  EXPECT_NEAR(headroom("spectrum-4", 400_Gbps, "5m"), 284327, 4);
  EXPECT_NEAR(headroom("spectrum-4", 400_Gbps, "100m"), 428267, 4);
}

class TwoPorts : public testing::Test {
 protected:
  static SharedBuffer make_buffer() {
    const PortBufferPlan port{{.size = 50_KB, .xoff = 20_KB, .xon = 10_KB}, 1};
    return {{asic("spectrum-4"), roce_qos(), {}},
            {.total = 3_MB, .pools = {900_KB, 1_MB}, .ports = {port, port}}};
  }

  // Returns how much it admitted before a verdict other than kAdmitted.
  static Bytes fill(SharedBuffer& buffer, const Charge& charge) {
    Bytes held;
    while (buffer.admit(charge, held) == Verdict::kAdmitted) held += charge.size();
    return held;
  }
};

TEST_F(TwoPorts, AFrameTakesWholeCells) {
  const SharedBuffer buffer = make_buffer();
  for (int64_t size = 43; size < 9300; ++size) {
    ASSERT_EQ(buffer.charge_for(0, {}, Bytes::from(size)).size(), 192_B * ((size + 191) / 192));
  }
}

TEST_F(TwoPorts, ALosslessGroupPausesAtHalfThePoolThenFillsItsHeadroom) {
  SharedBuffer buffer = make_buffer();
  const Charge charge = buffer.charge_for(0, roce_qos().priorities[3], 960_B);
  const Bytes before_pause = fill(buffer, charge);
  EXPECT_THAT(before_pause, between(528_KB, 531_KB));  // Reserve, half the pool, and xoff.
  const Bytes after_pause = fill(buffer, charge);
  EXPECT_THAT(after_pause, between(28_KB, 30_KB));
  EXPECT_EQ(buffer.admit(charge, {}), Verdict::kDropped);

  Bytes held = before_pause + charge.size() + after_pause - charge.size();
  while (!buffer.release(charge)) held -= charge.size();
  EXPECT_THAT(held, between(518_KB, 521_KB));  // Down to xon.
  for (; !held.is_zero(); held -= charge.size()) buffer.release(charge);
  EXPECT_TRUE(buffer.is_empty());
}

TEST_F(TwoPorts, ASecondGroupGetsHalfOfWhatIsLeft) {
  SharedBuffer buffer = make_buffer();
  fill(buffer, buffer.charge_for(0, roce_qos().priorities[3], 960_B));
  EXPECT_THAT(fill(buffer, buffer.charge_for(1, roce_qos().priorities[3], 960_B)),
              between(278_KB, 282_KB));
}

TEST_F(TwoPorts, ALossyQueueDropsAtEightNinthsOfItsPool) {
  SharedBuffer buffer = make_buffer();
  EXPECT_THAT(fill(buffer, buffer.charge_for(0, roce_qos().priorities[0], 960_B)),
              between(799_KB, 801_KB));
}

TEST(Ecn, ThresholdsRoundUpAsTheHardwareShows) {
  EXPECT_EQ(as_programmed({150_KB, 1500_KB, 1}, asic("spectrum-3")).min, 153_KiB);
  EXPECT_EQ(as_programmed({150_KB, 1500_KB, 1}, asic("spectrum-4")).min, 156_KiB);
}

TEST(Ecn, MarksInProportionBetweenItsThresholds) {
  Random random(1, Stream::kMarking, 0);
  const auto marks = [&](Bytes queued) {
    int count = 0;
    for (int i = 0; i < 20'000; ++i)
      count += should_mark({100_KB, 500_KB, 0.2}, queued, random) ? 1 : 0;
    return count;
  };
  EXPECT_EQ(marks(100_KB), 0);
  EXPECT_NEAR(marks(200_KB), 1000, 100);
  EXPECT_EQ(marks(501_KB), 20'000);
}

TEST(Scheduler, ServesStrictClassesFirstAndSharesBytesByWeight) {
  Qos qos = roce_qos();
  qos.classes[0].weight = 20;
  qos.classes[3].weight = 80;
  const ScheduleRules rules(qos, false);
  const auto head_size = [](uint32_t index) { return index == 0 ? 4200_B : 300_B; };
  Scheduler scheduler;
  EXPECT_EQ(scheduler.pick(bit(0) | bit(3) | bit(6), rules, head_size), 6);
  std::array<Bytes, kPriorities> served{};
  for (int i = 0; i < 20'000; ++i) {
    const uint32_t chosen = scheduler.pick(bit(0) | bit(3), rules, head_size);
    served[chosen] += head_size(chosen);
  }
  EXPECT_NEAR(ratio(served[3], served[0]), 4, 0.02);
}

TEST(DepthHistogram, WeighsDepthsByTime) {
  DepthHistogram history;
  history.record({}, Time(500_us));
  history.record(10_KB, Time(980_us));
  history.record(1_MB, Time(995_us));
  const DepthSummary summary = history.summarize(3_MB, Time(), Time(1_ms));
  EXPECT_EQ(summary.mean, 34'800_B);
  EXPECT_THAT(summary.p99, between(970_KB, 1030_KB));
  EXPECT_EQ(summary.max, 3_MB);
}

}  // namespace
}  // namespace rocelab
