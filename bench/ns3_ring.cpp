// A small ring all-reduce, in ns-3 and in rocelab. The ns-3 simulator has no flow that waits for
// another, so each step is a flow from each host, and the steps are spread evenly over the time
// that rocelab's own ring takes.
#include <fmt/format.h>

#include <fstream>

#include "cases.h"
#include "core/temp_folder.h"
#include "core/text_file.h"
#include "table.h"

namespace rocelab {
namespace {

namespace fs = std::filesystem;

constexpr int kRingLeaves = 4;
constexpr int kRingSpines = 4;
constexpr int kRingHosts = 16;
constexpr int kRingSteps = 2 * (kRingHosts - 1);
constexpr int kBytesInARingStep = 2'000'000;
// In seconds, as is usual there.
constexpr int kRingStart = 2;

std::string ring_topology() {
  std::string text = fmt::format("{} {} {}\n", kRingHosts + kRingLeaves + kRingSpines,
                                 kRingLeaves + kRingSpines, kRingHosts + kRingLeaves * kRingSpines);
  for (int index = 0; index < kRingLeaves + kRingSpines; ++index)
    text += fmt::format("{} ", kRingHosts + index);
  const auto link = [&](int a, int b) { text += fmt::format("\n{} {} 100Gbps 1000ns 0", a, b); };
  for (int host = 0; host < kRingHosts; ++host)
    link(host, kRingHosts + host * kRingLeaves / kRingHosts);
  for (int leaf = 0; leaf < kRingLeaves; ++leaf) {
    for (int spine = 0; spine < kRingSpines; ++spine)
      link(kRingHosts + leaf, kRingHosts + kRingLeaves + spine);
  }
  return text + "\n";
}

std::string ring_flows(double seconds) {
  std::string text = fmt::format("{}\n", kRingSteps * kRingHosts);
  for (int step = 0; step < kRingSteps; ++step) {
    for (int host = 0; host < kRingHosts; ++host)
      text += fmt::format("{} {} 3 100 {} {:.9f}\n", host, (host + 1) % kRingHosts,
                          kBytesInARingStep, kRingStart + seconds * step / kRingSteps);
  }
  return text;
}

// It throws unless the file has every flow.
std::string completions_in_words(const fs::path& file) {
  std::ifstream in(file);
  int flows = 0;
  double total = 0;
  double last = 0;
  std::string word;
  for (double start = 0, time = 0;
       in >> word >> word >> word >> word >> word >> start >> time >> word; ++flows) {
    total += time;
    last = std::max(last, start + time - kRingStart * 1e9);
  }
  if (flows != kRingSteps * kRingHosts)
    throw std::runtime_error(fmt::format("only {} of the ring's flows finished", flows));
  return fmt::format("all {} flows end by {:.1f} us, and take {:.2f} us on average", flows,
                     last / 1e3, total / flows / 1e3);
}

}  // namespace

void bench_ns3_ring(const Options& options) {
  if (!options.wants("ns3-ring")) return;
  const TempFolder folder;
  const fs::path config = folder.path() / "config.txt";
  fs::copy(ROCELAB_SOURCE "/bench/ns3-ring.txt", config);
  write_text_file(folder.path() / "topology.txt", ring_topology());
  write_text_file(folder.path() / "trace.txt", "0\n");
  write_text_file(folder.path() / "flows.txt", ring_flows(0));
  // Like ns-3, rocelab writes only the files that the config names.
  const auto command = [&](const char* skip, bool is_collective) {
    Command words{ROCELAB_PROGRAM, "run", config, "--json", "--threads=1", skip};
    if (!is_collective) return words;
    words.push_back(fmt::format(
        "--set=traffic=[collective: {{op: all_reduce, algorithm: ring, size: {}, start: {}s}}]",
        kRingHosts * kBytesInARingStep, kRingStart));
    return words;
  };
  const double ring_ns =
      RunFigures(must_run(command(kEveryPacket, true))).simulated_ns - kRingStart * 1e9;
  write_text_file(folder.path() / "flows.txt", ring_flows(ring_ns / 1e9));

  const std::vector<std::string> names{"ns3-ring, a collective", "  skip: exact",
                                       "ns3-ring, as flows", "  skip: exact"};
  const std::vector<Command> commands{command(kEveryPacket, true), command(kSkipExact, true),
                                      command(kEveryPacket, false), command(kSkipExact, false)};
  const std::vector<Measured> before = median_runs(commands, options.runs);
  fmt::print("\n");
  print_heading();
  for (size_t i = 0; i < names.size(); ++i)
    print_row(names[i], before[i], RunFigures(before[i]).hops,
              i % 2 == 0 ? "" : beside(before[i - 1], before[i]));
  const std::string ours = completions_in_words(folder.path() / "fct.txt");
  if (options.ns3.empty()) return;

  const TempFolder copy;
  const Measured theirs = run_peer(
      {"ns-3", options.ns3, config, {"topology.txt", "flows.txt", "trace.txt"}}, copy.path());
  const std::vector<Measured> after = median_runs(commands, options.runs);
  const auto times = [&](size_t i) {
    return 2 * theirs.cpu_seconds / (before[i].cpu_seconds + after[i].cpu_seconds);
  };
  print_row("  ns-3", theirs, RunFigures(before[2]).hops,
            fmt::format("{:.1f}x, {:.1f}x, {:.1f}x and {:.1f}x those four around it", times(0),
                        times(1), times(2), times(3)));
  fmt::print("The collective takes {:.1f} us.\nIn rocelab, {}.\nIn ns-3, {}.\n", ring_ns / 1e3,
             ours, completions_in_words(copy.path() / "fct.txt"));
}

}  // namespace rocelab
