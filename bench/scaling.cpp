// Estimates what more cores would give. A run is cut into as many shards, which take turns on one
// core; each window is then charged its slowest shard. The work outside the windows is timed on one
// thread and on two, which tells by Amdahl's law how much of it is serial.
#include <fmt/format.h>

#include "cases.h"
#include "formats/scenario/file.h"
#include "run/simulation.h"

namespace rocelab {
namespace {

// Assumed, and several times what two threads take in `./dev microbench`.
constexpr Seconds kBarrier(2e-6);

struct Timed {
  ShardTimes times;
  Seconds whole{};

  Seconds outside() const { return whole - times.all; }
};

Timed time_on(size_t shards, const std::string& name) {
  const auto start = std::chrono::steady_clock::now();
  Timed timed;
  {
    const LoadedScenario loaded = load_scenario(bench_file(name), {{}, {}, {"skip=none"}});
    Simulation simulation(loaded.scenario, shards);
    simulation.time_shards(timed.times);
    simulation.run();
  }
  timed.whole = std::chrono::steady_clock::now() - start;
  return timed;
}

}  // namespace

void bench_scaling(const Options& options) {
  if (!options.wants("scaling")) return;
  fmt::print("\n{:<18}{:>8}  estimated gain on 2, 16 and 64 cores\n", "case", "serial");
  for (const char* const name : {"websearch", "all-reduce", "all-to-all", "k64-permutation"}) {
    const Timed alone = time_on(1, name);
    const Timed pair = time_on(2, name);
    const Seconds serial =
        std::clamp(2 * pair.outside() - alone.outside(), Seconds(), alone.outside());
    fmt::print("{:<18}{:>7.1f}%", name, 100 * (serial / alone.whole));
    for (const size_t shards : {2U, 16U, 64U}) {
      const ShardTimes times = shards == 2 ? pair.times : time_on(shards, name).times;
      const Seconds outside = serial + (alone.outside() - serial) / shards;
      fmt::print("{:>7.1f}x", alone.whole / (outside + times.slowest + kBarrier * times.turns));
    }
    fmt::print("\n");
  }
}

}  // namespace rocelab
