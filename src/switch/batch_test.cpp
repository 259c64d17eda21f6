#include "support/trial.h"

#include "run/simulation.h"

namespace rocelab {
namespace {

// Many flows cross two busy leaves, and some of them meet at h0.
constexpr const char* kBusyLeaves = R"(
stop: 150us
topology: {leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 6}, delay: 2us}
switches: {ecn: {min: 4KB, max: 60KB, probability: 0.3}}
traffic:
  - poisson: {sizes: websearch, load: 50%, duration: 150us}
  - permutation: {size: 1MB}
  - flows: {from: h5-7, to: h0, size: 400KB, start: 20us})";

// All that the switches counted, in one list.
std::vector<int64_t> figures_of_switches(const Results& results) {
  std::vector<int64_t> all;
  const auto add = [&](std::initializer_list<Bytes> sizes) {
    for (const Bytes size : sizes) all.push_back(size.count());
  };
  for (const PortResult& port : results.ports) {
    add({port.sent.bytes, port.received.bytes, port.queue.mean, port.queue.p99, port.queue.max});
    for (const QosCounters& row : port.qos) {
      add({row.group_fill.peak, row.group_fill.threshold, row.queue_fill.peak,
           row.queue_fill.threshold});
      all.insert(all.end(), {row.queue.ecn_marks, row.queue.sent.frames});
    }
  }
  const Series series = results.series.value_or(Series());
  for (const QueueSeries& queue : series.queues) {
    all.insert(all.end(), queue.depth.begin(), queue.depth.end());
    const GroupLimit limit = queue.ingress.value_or(GroupLimit());
    all.insert(all.end(), {limit.port.port, limit.feeders, limit.level.count()});
  }
  return all;
}

// A switch whose queues are observed takes each frame by itself.
Results run_busy_leaves(const Assignments& assignments, bool is_observed) {
  ScenarioChanges changes;
  changes.assignments = assignments;
  LoadedScenario loaded = read_scenario({"s.yaml", kBusyLeaves}, changes);
  if (is_observed) loaded.scenario.queue_sampling = {Time(), Time(1_ms), 1_ms, 1_ms};
  Simulation simulation(loaded.scenario);
  simulation.record_series();
  return simulation.run();
}

TEST(Batch, GivesWhatOneFrameAtATimeGives) {
  for (const Assignments& assignments : std::vector<Assignments>{
           {},
           {"hosts.cc=hpcc"},
           {"hosts.spray=oblivious"},
           {"switches.asic=ns3-hpcc", "hosts.nic=ns3-hpcc", "hosts.cc=hpcc"},
           {"nodes.h6.tos=0", "nodes.h2.tos=0", "hosts.cc=none"},
           {"switches.asic_params.buffer=5MB", "hosts.cc=none"},
           {"faults=[{link: [leaf1, spine0], drop: 1%, at: 30us, until: 90us}]"}}) {
    SCOPED_TRACE(testing::PrintToString(assignments));
    const Results batched = run_busy_leaves(assignments, false);
    const Results one_by_one = run_busy_leaves(assignments, true);
    EXPECT_GT(batched.totals.ecn_marks, 100);
    EXPECT_EQ(batched.digest, one_by_one.digest);
    EXPECT_EQ(figures_of_switches(batched), figures_of_switches(one_by_one));
  }
}

}  // namespace
}  // namespace rocelab
