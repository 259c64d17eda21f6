#include "support/pcc_fixture.h"

namespace rocelab {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using Ladder = Pcc;

TEST_F(Ladder, NoTraffic) {
  EXPECT_THAT(Trial(kTwoToOne, {"nodes.h0." + write("").substr(6)}).codes(),
              ElementsAre("no-traffic", "no-pause"));
}

TEST_F(Ladder, NoContention) {
  EXPECT_THAT(Trial(kTwoToOne, {write(""), "traffic.0.flows.from=h1"}).codes(),
              ElementsAre("no-contention"));
}

TEST_F(Ladder, NoEventsOnItsSlot) {
  EXPECT_THAT(Trial(kTwoToOne, {write("results->rate = 1;", "", "*mask = ~0u;")})
                  .finding("controller-idle"),
              HasSubstr("mask"));
  EXPECT_THAT(Trial(kTwoToOne, {"hosts.cc=ztr", "hosts.pcc.slot=none"}).finding("controller-idle"),
              HasSubstr("slot 15"));
  EXPECT_THAT(Trial(kTwoToOne, {"hosts.cc=ztr", "hosts.pcc.slot=1"}).finding("controller-idle"),
              HasSubstr("no algorithm on the flows' slot"));
  EXPECT_THAT(Trial(kTwoToOne, {write("results->rate = 1 << 18;"), "hosts.pcc.slot=15"}).codes(),
              testing::Contains("slot-ignored"));
}

TEST_F(Ladder, ProbesUnanswered) {
  EXPECT_THAT(Trial(kTwoToOne, {write("results->rtt_req = 1;"), "nodes.h0.nic=connectx-4"})
                  .finding("controller-idle"),
              HasSubstr("The NIC of h0 does not answer"));
  EXPECT_THAT(Trial(kTwoToOne, {"hosts.cc=ztr", "nodes.h0.nic=connectx-4"}).codes(),
              ElementsAre("probes-unanswered", "no-pause"));
}

TEST_F(Ladder, EventsButNoChangeOfRate) {
  EXPECT_THAT(Trial(kTwoToOne, {write("")}).finding("controller-idle"),
              HasSubstr("never changed a rate"));
}

TEST_F(Ladder, ABuiltInControllerIsIdleWithoutItsSignalButNoneIsMeantToBe) {
  EXPECT_THAT(Trial(kTwoToOne, {"switches.ecn=false"}).finding("controller-idle"),
              HasSubstr("No ECN mark"));
  EXPECT_THAT(Trial(kTwoToOne, {"hosts.cc=none"}).codes(), ElementsAre("no-pause"));
  EXPECT_THAT(Trial(kTwoToOne, {"nodes.h1.cc=ztr"}).codes(), ElementsAre("no-pause"));
}

}  // namespace
}  // namespace rocelab
