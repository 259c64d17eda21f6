// What a card does around a program: contexts, slots, clocks, merged and dropped events, commands.
#include <set>

#include "support/pcc_fixture.h"

namespace rocelab {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

using PccCard = Pcc;

constexpr const char* kLoneFlow = "traffic.0.flows.from=h1";
constexpr const char* kRateFromParameter =
    "results->rate = doca_pcc_dev_get_algo_params(about.port_num, attr->algo_slot)[1];";

TEST_F(PccCard, QueuePairsToOneDestinationShareAContextAndEachGetsTheWholeRate) {
  const std::string program =
      write(R"(if (!ctx->data[0]++) doca_pcc_dev_printf("new"); results->rate = 1 << 16;)");
  const Trial shared(kTwoToOne, {program, kLoneFlow, "traffic.0.flows.qps=3"});
  EXPECT_EQ(printed(shared).size(), 1);
  EXPECT_NEAR(shared.totals().goodput.gbps(), 3 * 92.56 / 16, 0.2);
  for (const char* own : {"hosts.pcc.context=qp", "hosts.nic=connectx-8"}) {
    EXPECT_EQ(printed(Trial(kTwoToOne, {program, kLoneFlow, "traffic.0.flows.qps=3", own})).size(),
              3);
  }
}

TEST_F(PccCard, AFlowReachesTheSlotThatItNegotiated) {
  const std::string program = write(
      "if (attr->algo_slot == 15) doca_pcc_dev_default_internal_algo(ctx, event, attr, results);"
      "else results->rate = (attr->algo_slot + 1) << 16;",
      "", "doca_pcc_dev_init_algo_slot(0, 2, 0, 0);");
  const auto gbps = [&](const char* slot) {
    return Trial(kTwoToOne, {program, kLoneFlow, slot}).totals().goodput.gbps();
  };
  EXPECT_NEAR(gbps("hosts.pcc.slot=1"), 92.56 / 8, 0.1);
  EXPECT_NEAR(gbps("traffic.0.flows.slot=3"), 92.56 / 4, 0.1);
  EXPECT_GT(gbps("traffic.0.flows.slot=none"), 92);
  EXPECT_GT(gbps("hosts.pcc.slot=2"), 92);  // Disabled.
}

TEST_F(PccCard, EachNicHasItsOwnClockWhichCanStartNearTheWrap) {
  const std::string program = write(
      R"(if (!ctx->data[0]++) doca_pcc_dev_printf("%u", doca_pcc_dev_get_timestamp(event));)");
  const auto first_times = [&](const char* clocks) {
    const Trial trial(kTwoToOne, {program, clocks});
    std::set<std::string> times;
    for (const std::string& line : printed(trial)) times.insert(line.substr(line.rfind(' ') + 1));
    return times;
  };
  EXPECT_EQ(first_times("hosts.nic_params={}").size(), 2);
  EXPECT_THAT(first_times("hosts.nic_params.clock_start=4294967200ns"),
              ElementsAre("82"));  // 178 - 96
}

TEST_F(PccCard, EventsMergeWhileTheHandlerIsBusyAndLoseNoCount) {
  const Trial trial(kTwoToOne, {write(""), "traffic.0.flows={from: h1, to: h0, size: 640KiB}",
                                "hosts.nic_params.merge_time=2us", "log_events=0"});
  uint32_t packets = 0;
  uint32_t acks = 0;
  for (const EventRecord& event : tally(trial).log) {
    (kEventNames[event.type] == "tx" ? packets : acks) +=
        kEventNames[event.type] == "tx" ? event.words[1] >> 16U : event.words[2];
  }
  EXPECT_EQ(packets, 640);
  EXPECT_THAT(acks, between(124U, 129U));  // The flow ends on the last of 130.
  EXPECT_THAT(tally(trial).handled[4], between(27, 30));
}

TEST_F(PccCard, AProbeLeavesAtAnyRate) {
  for (uint32_t rate = 128; rate < 8192; rate += rate / 4) {
    const std::string program =
        write("results->rtt_req = 1; results->rate = doca_pcc_dev_get_algo_params(0, 0)[1];", "",
              kDeclare);
    const Trial trial(kTwoToOne,
                      {program, kLoneFlow, "stop=20ms", fmt::format("hosts.params.RATE={}", rate)});
    EXPECT_GT(tally(trial).handled[6] * 4, trial.flow(0).delivered / 1_KiB) << rate;
  }
}

TEST_F(PccCard, PrintingMakesBatchesLarger) {
  const Trial trial(kTwoToOne, {write(R"(doca_pcc_dev_printf("event");)", "", "*mask = 1 << 4;"),
                                kLoneFlow, "hosts.nic_params.print_time=78us", "log_events=0"});
  EXPECT_NEAR(tally(trial).log.at(2).words[1] >> 16U, 880, 20);
}

TEST_F(PccCard, EventsAreDroppedUnderLoadAndTheRunSaysSo) {
  const Assignments many{write(""), kLoneFlow, "traffic.0.flows.qps=256", "hosts.pcc.context=qp"};
  EXPECT_EQ(tally(Trial(kTwoToOne, many)).dropped, 0);
  Assignments fast = many;
  fast.emplace_back("topology.speed=400G");
  const Trial trial(kTwoToOne, fast);
  EXPECT_GT(tally(trial).dropped, 5000);
  EXPECT_THAT(trial.codes(), Contains("events-dropped"));
}

TEST_F(PccCard, AParameterChangesAtAStatedTimeOnItsOwnPortOnly) {
  const std::string program = write(
      kRateFromParameter, "", kDeclare + std::string("doca_pcc_dev_init_algo_slot(1, 0, 0, 1);"));
  const Trial changed(kTwoToOne,
                      {program, "commands=[{at: 500us, hosts: h1, params: {RATE: 0x80000}}]"});
  EXPECT_NEAR(changed.flow(0).goodput().gbps(), 92.56 * 3 / 8, 0.3);
  EXPECT_NEAR(changed.flow(1).goodput().gbps(), 92.56 / 4, 0.3);

  const Trial missed(
      kTwoToOne, {program, "hosts.pcc.port=1", "commands=[{port: 0, params: {RATE: 0x80000}}]"});
  EXPECT_NEAR(missed.flow(0).goodput().gbps(), 92.56 / 4, 0.3);
  EXPECT_THAT(missed.codes(), Contains("parameters-on-idle-port"));
  EXPECT_THAT(refusal_of(kTwoToOne, {program, "commands=[{at: 1s, params: {RAT: 11}}]"}),
              HasSubstr("'RATE'"));
  EXPECT_THAT(refusal_of(kTwoToOne, {"commands=[{params: {RATE: 11}}]"}),
              HasSubstr("needs a PCC program"));
}

TEST_F(PccCard, ACallbackThatDoesNotStoreIsStoredForUnlessStrict) {
  const std::string program = write(kRateFromParameter, "", kDeclare);
  const Trial strict(kTwoToOne,
                     {program, "hosts.params.RATE=0x20000", "hosts.pcc.store_parameters=false"});
  EXPECT_NEAR(strict.flow(0).goodput().gbps(), 92.56 / 4, 0.1);
  EXPECT_THAT(strict.finding("parameters-not-stored"), HasSubstr("nothing changed"));
}

TEST_F(PccCard, AMailboxMessageIsAnsweredInTheLog) {
  const std::string program =
      write("results->rate = rate;",
            "uint32_t rate = 1 << 18; doca_pcc_dev_error_t doca_pcc_dev_user_mailbox_handle("
            "void *in, uint32_t size, uint32_t most, void *out, uint32_t *out_size) { if (size != "
            "4) return 1; "
            "*(uint32_t *)out = rate; *out_size = 4; rate = *(uint32_t *)in; return 0; }");
  const Trial trial(kTwoToOne, {program,
                                "commands=[{at: 500us, hosts: h1, mailbox: {hex: '00 00 08 00'}}, "
                                "{hosts: h2, mailbox: [1, 2]}]"});
  EXPECT_NEAR(trial.flow(0).goodput().gbps(), 92.56 * 3 / 8, 0.3);
  EXPECT_THAT(printed(trial), ElementsAre("h2 at 0 ns: mailbox: FAIL, no response",
                                          "h1 at 500000 ns: mailbox: OK, response 00000400"));
  EXPECT_THAT(trial.codes(), Contains("command-refused"));
  EXPECT_THAT(refusal_of(kTwoToOne, {write(""), "commands=[{mailbox: 1}]"}),
              HasSubstr("has no mailbox"));
}

TEST_F(PccCard, PortQueriesAndNicCounters) {
  const std::string globals =
      "uint32_t ids[2] = {DOCA_PCC_DEV_GET_PORT_COUNTER_ID(0, 2, 0), "
      "DOCA_PCC_DEV_NIC_COUNTER_PORT1_TX_BYTES}, got[2];";
  const std::string body = R"(doca_pcc_dev_nic_counters_sample(); if (!ctx->data[0]++)
      doca_pcc_dev_trace_5(0, got[0], got[1], doca_pcc_dev_get_port_speed(0), doca_pcc_dev_get_logical_ports(), 0);)";
  const Trial trial(
      kTwoToOne,
      {write(body, globals, "doca_pcc_dev_nic_counters_config(ids, 2, got);"), kLoneFlow,
       "topology.speed=200G", "hosts.pcc.trace_formats=['tx %lu %lu speed %d ports %#x']"});
  EXPECT_THAT(printed(trial), ElementsAre(HasSubstr("tx 2188 0 speed 200 ports 0x1")));
  EXPECT_THAT(Trial(kTwoToOne, {write(body, globals)}).finding("controller-crash"),
              HasSubstr("before it configured"));
  EXPECT_THAT(refusal_of(kTwoToOne, {write(""), "hosts.pcc.trace_formats=['%s']"}),
              HasSubstr("trace format"));
}

TEST_F(PccCard, VersionDeviceDefinesAndIncludesReachTheCompiler) {
  files().write("extra/mine.h", "#define FROM_HEADER 5");
  const std::string program = write("", "#include <doca_version.h>\n#include <mine.h>",
                                    R"(doca_pcc_dev_printf("%d.%d %d %d %d %d", DOCA_VERSION_MAJOR,
      DOCA_VER_MINOR, DOCA_PCC_DEV_MAX_NUM_PORTS, DOCA_PCC_DEV_MAX_NUM_PARAMS_PER_ALGO, FROM_HEADER, GIVEN);)");
  const std::string pcc =
      fmt::format("hosts.pcc={{include: '{}', defines: GIVEN=6, doca: ", files().path_of("extra"));
  EXPECT_THAT(printed(Trial(kTwoToOne, {program, pcc + "2.10}"})),
              ElementsAre("init: 2.10 4 44 5 6"));
  EXPECT_THAT(printed(Trial(kTwoToOne, {program, pcc + "2.5}", "hosts.nic=connectx-8"})),
              ElementsAre("init: 2.5 8 30 5 6"));
}

TEST_F(PccCard, AConnectX8TellsMoreInItsEvents) {
  const std::string program = write(
      R"(results->rtt_req = 1; if (about.ev_type == 6 && !ctx->data[0]++) doca_pcc_dev_printf("%d %u %u",
      doca_pcc_dev_get_flow_qpn(event) == 0x100, doca_pcc_dev_get_ttl_hoplimit(event), doca_pcc_dev_get_rtt_resp_port_type(event));)");
  EXPECT_THAT(printed(Trial(kTwoToOne, {program, kLoneFlow})), ElementsAre(HasSubstr(": 0 0 0")));
  EXPECT_THAT(printed(Trial(kTwoToOne, {program, kLoneFlow, "hosts.nic=connectx-8"})),
              ElementsAre(HasSubstr(": 1 63 3")));
}

TEST_F(PccCard, HistogramsAddUpOverTheNics) {
  const Trial trial(
      kTwoToOne,
      {write("if (ctx->data[0] < 10) doca_pcc_dev_histogram_update(3, ctx->data[0]++);", "",
             "uint32_t first = 2; doca_pcc_dev_histogram_init(3, 1, 3, &first, 2, "
             "(uint64_t)\"H\");")});
  const Histogram& histogram = trial.results().controllers.at(0).histograms.at(0);
  EXPECT_THAT(histogram.bounds, ElementsAre(2, 4));
  EXPECT_THAT(histogram.counts, ElementsAre(4, 4, 12));
}

TEST_F(PccCard, AnAlternativeFileIsLeftOutUnlessItsNeighbourIsExcluded) {
  const std::string program = write("results->rate = law();", "unsigned law(void);");
  files().write("my cc/law.c", "unsigned law(void) { return 1 << 18; }");
  files().write("my cc/law_exercise.c", "unsigned law(void) { return 1 << 17; }");
  const Trial usual(kTwoToOne, {program});
  EXPECT_NEAR(usual.flow(0).goodput().gbps(), 92.56 / 4, 0.1);
  EXPECT_THAT(usual.finding("file-left-out"), HasSubstr("law_exercise.c"));
  EXPECT_NEAR(Trial(kTwoToOne, {program, "hosts.pcc.exclude=law.c"}).flow(0).goodput().gbps(),
              92.56 / 8, 0.1);
  files().write("my cc/other.c", "unsigned law(void) { return 1; }");
  EXPECT_THAT(refusal_of(kTwoToOne, {program}), HasSubstr("multiple definition"));
}

TEST_F(PccCard, ACommandGoesToTheProgramThatRunsByThen) {
  const std::string program = write("results->rate = 1 << 18;",
                                    "doca_pcc_dev_error_t doca_pcc_dev_user_mailbox_handle(void "
                                    "*in, uint32_t size, uint32_t most, "
                                    "void *out, uint32_t *out_size) { *out_size = 0; return 0; }");
  const std::string change = "{at: 100us, cc: '" + program.substr(program.find('=') + 1) + "'}";
  const Trial trial(kTwoToOne, {"commands=[{at: 200us, hosts: h1, mailbox: [1]}, " + change + "]"});
  EXPECT_THAT(printed(trial), ElementsAre(testing::HasSubstr("h1 at 200000 ns: mailbox: OK")));
  EXPECT_THAT(refusal_of(kTwoToOne, {"commands=[{at: 50us, mailbox: [1]}, " + change + "]"}),
              testing::HasSubstr("needs a PCC program"));
}

TEST_F(PccCard, AChangeOfControllerBringsItsNotificationPoint) {
  EXPECT_THAT(Trial(kTwoToOne, {"commands=[{at: 100us, cc: ztr-rx-rate}]"}).codes(),
              testing::Not(testing::Contains("probes-unanswered")));
}

}  // namespace
}  // namespace rocelab
