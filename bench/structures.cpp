// The structures on the path of a packet, one at a time.
#include <benchmark/benchmark.h>

#include "core/random.h"
#include "engine/crew.h"
#include "engine/due_tree.h"
#include "engine/inbox.h"
#include "engine/ring.h"
#include "engine/sorter.h"
#include "routing/shortest_paths.h"
#include "run/wire_view.h"
#include "switch/depth_histogram.h"
#include "switch/forwarding_cache.h"

namespace rocelab {
namespace {

constexpr Span kWindow{Time(), Time(1_us)};

// Too many for the branch predictor to learn.
class Draws {
 public:
  explicit Draws(int64_t below) : values_(kCount) {
    Random random(1, Stream::kTraffic, 0);
    for (uint32_t& value : values_)
      value = static_cast<uint32_t>(random.below(static_cast<uint64_t>(below)));
  }
  uint32_t next() { return values_[turn_++ % kCount]; }

 private:
  static constexpr size_t kCount = 1U << 16U;
  std::vector<uint32_t> values_;
  size_t turn_ = 0;
};

template <class Body>
void repeat(benchmark::State& state, int64_t items, Body body) {
  while (state.KeepRunningBatch(items)) {
    body();
    benchmark::ClobberMemory();
  }
}

template <class Sort>
void sort_windows(benchmark::State& state, Sort sort) {
  Draws times(kWindow.end.since_zero().ps());
  std::vector<Letter> letters(static_cast<size_t>(state.range()));
  repeat(state, state.range(), [&] {
    for (Letter& letter : letters) letter.stamp = stamp_of(Time(1_ps * times.next()));
    sort(letters);
  });
}

void sorter(benchmark::State& state) {
  Sorter sorter;
  sort_windows(state, [&](std::vector<Letter>& letters) {
    benchmark::DoNotOptimize(sorter.sort(letters, kWindow));
  });
}
BENCHMARK(sorter)->Arg(16)->Arg(256)->Arg(4096);

void standard_sort(benchmark::State& state) {
  sort_windows(
      state, [](std::vector<Letter>& letters) { std::ranges::sort(letters, {}, &Letter::stamp); });
}
BENCHMARK(standard_sort)->Arg(16)->Arg(256)->Arg(4096);

void tray(benchmark::State& state) {
  std::vector<Tray> trays(static_cast<size_t>(state.range()));
  Draws choices(state.range());
  repeat(state, 64 * state.range(), [&] {
    for (int64_t i = 0; i < 64 * state.range(); ++i) trays[choices.next()].add() = {};
    for (Tray& each : trays) each.clear();
  });
}
BENCHMARK(tray)->Arg(64)->Arg(4096);

void agenda(benchmark::State& state) {
  const auto slots = static_cast<uint32_t>(state.range());
  Agenda agenda(slots);
  Draws delays(1000);
  for (uint32_t slot = 0; slot < slots; ++slot) agenda.set(slot, Time());
  repeat(state, 1, [&] {
    const Agenda::Event event = agenda.first();
    agenda.set(event.slot, event.time + 1_ps * delays.next());
  });
}
BENCHMARK(agenda)->Arg(4)->Arg(32)->Arg(256);

void due_tree(benchmark::State& state) {
  DueTree tree(static_cast<uint32_t>(state.range()));
  Draws delays(100'000);
  for (uint32_t item = 0; item < tree.capacity(); ++item) tree.set(item, Time());
  repeat(state, 1, [&] {
    tree.set(tree.next_due(0, tree.earliest()), tree.earliest() + 1_ps * delays.next());
  });
}
BENCHMARK(due_tree)->Arg(16)->Arg(65536);

void ring(benchmark::State& state) {
  Ring<Arrival> ring;
  for (int64_t i = 0; i < state.range(); ++i) ring.push({});
  repeat(state, 1, [&] {
    const Arrival first = ring.front();
    ring.pop();
    ring.push(first);
  });
}
BENCHMARK(ring)->Arg(4)->Arg(4096);

void depth_histogram(benchmark::State& state) {
  DepthHistogram histogram;
  Draws depths(1'000'000);
  Time now;
  repeat(state, 1, [&] { histogram.record(1_B * depths.next(), now = now + 80_ns); });
}
BENCHMARK(depth_histogram);

void step_cache(benchmark::State& state) {
  ForwardingCache<ForwardingDecision> cache(64);
  const auto view = cache.view_for(1);
  Draws flows(state.range());
  repeat(state, 1, [&] {
    const auto key = static_cast<uint64_t>(flows.next());
    benchmark::DoNotOptimize(&view.find(key, [&](auto& entry) { entry.key = key; }));
  });
}
BENCHMARK(step_cache)->Arg(128)->Arg(4096);

// What a hit in that cache saves.
void route_and_hash(benchmark::State& state) {
  Scenario scenario;
  scenario.topology =
      make_fat_tree(static_cast<uint32_t>(state.range()), {100_Gbps, 1_us}, {100_Gbps, 1_us});
  const std::vector<NodeId> hosts = scenario.topology.hosts();
  const ShortestPaths routes(scenario, hosts);
  Draws ends(std::ssize(hosts));
  FlowSpec flow;
  repeat(state, 1, [&] {
    flow.destination = ends.next();
    benchmark::DoNotOptimize(routes.port_for(scenario.topology.far_end({0, 0}).node, flow, false));
  });
}
BENCHMARK(route_and_hash)->Arg(8)->Arg(64);

// Each task waits for the others, so that every round really crosses between threads.
void crew_round(benchmark::State& state) {
  const auto size = static_cast<uint64_t>(state.range());
  std::atomic<uint64_t> begun = 0;
  Crew crew(size, [&](size_t) {
    const uint64_t all = (begun++ / size + 1) * size;
    while (begun < all) std::this_thread::yield();
  });
  repeat(state, 1, [&] { crew.run_round(); });
}
BENCHMARK(crew_round)->Arg(2)->UseRealTime();

}  // namespace
}  // namespace rocelab
