// Skipping gives one result on any number of threads, and exact skipping that of every packet.
#include <rapidcheck.h>

#include <nlohmann/json.hpp>

#include "report/summary.h"
#include "run/simulation.h"
#include "support/any_scenario.h"
#include "support/invariants.h"

namespace rocelab {
namespace {

struct SkippedRun {
  std::string summary;
  std::vector<int64_t> unseen;  // What the summary and its digest leave out.
  Skipping skipping;
};

SkippedRun run_skipping(const std::string& yaml, const std::string& skip, size_t threads) {
  const LoadedScenario loaded = read_scenario({"s.yaml", yaml}, {{}, {}, {"skip=" + skip}});
  Simulation simulation(loaded.scenario, threads);
  simulation.share_every_turn();
  const Results results = simulation.run();
  EXPECT_THAT(broken_invariants(loaded.scenario, simulation.fabric(), results), testing::IsEmpty());
  nlohmann::json summary = nlohmann::json::parse(summary_json(loaded.scenario, results, {}));
  summary.erase("run");
  SkippedRun run{summary.dump(), {}, results.skipping};
  for (const PortResult& port : results.ports) {
    run.unseen.push_back(port.queue.p99.count());
    for (const QosCounters& row : port.qos) {
      run.unseen.insert(run.unseen.end(),
                        {row.group.received.frames, row.queue.sent.frames,
                         row.group_fill.peak.count(), row.queue_fill.peak.count()});
    }
  }
  for (const FlowResult& flow : results.flows)
    run.unseen.push_back(flow.outcome.held_by_controller);
  return run;
}

TEST(Property, ExactShortcutsChangeNoResultOnAnyThreads) {
  int leapt = 0;
  size_t turn = 0;
  for_any_long_traffic(16, [&](const std::string& yaml) {
    const SkippedRun every = run_skipping(yaml, "none", 1);
    RC_ASSERT(every.skipping.exact_hops == 0);
    for (const size_t threads : {size_t{1}, std::array<size_t, 3>{2, 3, 8}[turn++ % 3]}) {
      const SkippedRun exact = run_skipping(yaml, "exact", threads);
      RC_ASSERT(exact.summary == every.summary);
      RC_ASSERT(exact.unseen == every.unseen);
      leapt += threads > 1 && exact.skipping.exact_hops > 0 ? 1 : 0;
    }
  });
  EXPECT_GE(leapt, 5);
}

TEST(SteadySkipping, GivesOneResultOnAnyThreads) {
  for (const char* const traffic : {"flows: {from: h1-3, to: h0, size: 40MB}",
                                    "training: {model: {layers: 2, hidden: 1024, heads: 8}, pp: 2, "
                                    "batch: 48, sequence: 1024}"}) {
    const std::string yaml = fmt::format(
        "topology: {{rail: {{servers: 2, rails: 2, spines: 2}}, speed: 25G}}\n"
        "hosts: {{cc: dctcp, roce_mtu: 4096}}\ntraffic: [{}]",
        traffic);
    const SkippedRun alone = run_skipping(yaml, "steady", 1);
    EXPECT_GT(alone.skipping.approximate_hops, 0) << traffic;
    for (const size_t threads : {2U, 3U, 8U}) {
      const SkippedRun shared = run_skipping(yaml, "steady", threads);
      EXPECT_EQ(shared.summary, alone.summary) << threads;
      EXPECT_EQ(shared.skipping.time_error, alone.skipping.time_error) << threads;
    }
  }
}

}  // namespace
}  // namespace rocelab
