// Times whole runs of the program, and of a peer on the same input straight afterwards.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "core/process.h"
#include "core/temp_folder.h"

namespace rocelab {
namespace {

namespace fs = std::filesystem;

struct Options {
  std::string peer;
  std::string data = ROCELAB_SOURCE "/../shared/data";
  std::string only;
  std::vector<std::string> controllers{ROCELAB_SOURCE "/controllers/ecn-aimd",
                                       ROCELAB_SOURCE "/controllers/rtt-aimd"};
  size_t runs = 5;
};

struct Cost {
  double cpu_seconds = 0;
  Bytes peak_memory;
  double packet_hops = 0;

  double seconds_a_hop() const { return cpu_seconds / packet_hops; }
};

ProcessResult must_run(const std::vector<std::string>& command) {
  const std::optional<ProcessResult> result = run_process(command);
  if (!result || result->status != 0) {
    throw std::runtime_error(
        fmt::format("{} failed\n{}", fmt::join(command, " "), result ? result->errors : ""));
  }
  return *result;
}

// The median run of each variant. They take turns, so that a slow spell of the machine hits all.
std::vector<Cost> measure(const std::vector<std::vector<std::string>>& variants, size_t runs) {
  const TempFolder output;
  std::vector<std::vector<Cost>> costs(variants.size());
  for (size_t run = 0; run < runs; ++run) {
    for (size_t i = 0; i < variants.size(); ++i) {
      std::vector<std::string> command{ROCELAB_PROGRAM, "run", "--json", "--threads", "1", "-o",
                                       output.path()};
      command.insert(command.end(), variants[i].begin(), variants[i].end());
      const ProcessResult result = must_run(command);
      costs[i].push_back({result.cpu_seconds, result.peak_memory,
                          nlohmann::json::parse(result.output)["packet_hops"]});
    }
  }
  std::vector<Cost> medians;
  for (std::vector<Cost>& samples : costs) {
    std::ranges::sort(samples, {}, &Cost::cpu_seconds);
    medians.push_back(samples[samples.size() / 2]);
  }
  return medians;
}

// The peer writes beside its inputs, so it runs in a copy of them.
Cost measure_peer(const std::string& peer, const fs::path& config) {
  const TempFolder copy;
  for (const char* const name : {"topology.txt", "flows.txt", "trace.txt"}) {
    fs::copy(config.parent_path() / name, copy.path());
  }
  fs::copy(config, copy.path());
  const ProcessResult result = must_run({"sh", "-c", fmt::format(R"(cd "$1" && {} "$2")", peer),
                                         "sh", copy.path(), config.filename()});
  return {result.cpu_seconds, result.peak_memory};
}

void print_row(const std::string& name, const Cost& cost, const std::string& comparison) {
  fmt::print("{:<28}{:>10.2f}{:>10.1f}{:>8.2f}{:>10.0f}  {}\n", name, cost.packet_hops / 1e6,
             1e-6 / cost.seconds_a_hop(), cost.cpu_seconds, ratio(cost.peak_memory, 1_MiB),
             comparison);
  std::fflush(stdout);
}

void bench_ns3_case(const Options& options, const std::string& folder,
                    const std::string& algorithm) {
  const std::string name = fmt::format("{} {}", folder, algorithm);
  if (name.find(options.only) == std::string::npos) return;
  const fs::path config =
      fs::path(options.data) / "ns3" / folder / fmt::format("config_{}.txt", algorithm);
  if (!fs::exists(config)) {
    fmt::print("{:<28}skipped: set ROCELAB_TEST_DATA\n", name);
    return;
  }
  const Cost ours = measure({{config}}, options.runs)[0];
  std::string comparison;
  if (!options.peer.empty()) {
    const Cost peer = measure_peer(options.peer, config);
    comparison = fmt::format("{:.1f}x as fast as the peer ({:.0f} s, {:.0f} MiB)",
                             peer.cpu_seconds / ours.cpu_seconds, peer.cpu_seconds,
                             ratio(peer.peak_memory, 1_MiB));
  }
  print_row(name, ours, comparison);
}

void bench_controllers(const Options& options, const std::string& name,
                       const std::vector<std::string>& folders) {
  if (name.find(options.only) == std::string::npos) return;
  const std::string scenario = fmt::format(ROCELAB_SOURCE "/bench/{}.yaml", name);
  std::vector<std::vector<std::string>> variants{{scenario}};
  for (const std::string& folder : folders) variants.push_back({scenario, "--cc", folder});
  const std::vector<Cost> costs = measure(variants, options.runs);
  print_row(fmt::format("{} dcqcn", name), costs[0], "");
  for (size_t i = 1; i < costs.size(); ++i) {
    print_row(fmt::format("{} {}", name, fs::canonical(folders[i - 1]).filename().string()),
              costs[i],
              fmt::format("{:.2f}x dcqcn's CPU time, {:.2f}x a hop",
                          costs[i].cpu_seconds / costs[0].cpu_seconds,
                          costs[i].seconds_a_hop() / costs[0].seconds_a_hop()));
  }
}

void bench_spectrum(const Options& options) {
  const std::string name = "fat_websearch30 spectrum-4";
  const fs::path config = fs::path(options.data) / "ns3/fat_websearch30/config_dcqcn.txt";
  if (name.find(options.only) == std::string::npos || !fs::exists(config)) return;
  const std::vector<Cost> costs =
      measure({{config}, {config, "--set", "switches.asic=spectrum-4"}}, options.runs);
  print_row(name, costs[1],
            fmt::format("{:.2f}x the time of a hop with ns3-hpcc switches",
                        costs[1].seconds_a_hop() / costs[0].seconds_a_hop()));
}

ProcessResult median_run(const std::vector<std::string>& command, size_t runs) {
  std::vector<ProcessResult> results(runs);
  std::ranges::generate(results, [&] { return must_run(command); });
  std::ranges::sort(results, {}, &ProcessResult::cpu_seconds);
  return results[runs / 2];
}

void bench_audit(const Options& options) {
  if (std::string_view("audit").find(options.only) == std::string::npos) return;
  const ProcessResult fabric = median_run(
      {ROCELAB_PROGRAM, "audit", "--json", ROCELAB_SOURCE "/bench/audit.yaml"}, options.runs);
  fmt::print("audit of {} hosts: {:.2f} s, {:.0f} MiB\n",
             nlohmann::json::parse(fabric.output)["hosts"].get<int>(), fabric.cpu_seconds,
             ratio(fabric.peak_memory, 1_MiB));

  const TempFolder folder;
  const std::string scenario = ROCELAB_SOURCE "/bench/capture.yaml";
  must_run({ROCELAB_PROGRAM, "run", scenario, "-o", folder.path()});
  const std::string file = folder.path() / "incast.pcap";
  const ProcessResult ours = median_run({ROCELAB_PROGRAM, "audit", "--json", file}, options.runs);
  const ProcessResult tshark =
      must_run({"sh", "-c", R"(tshark -n -r "$1" >/dev/null)", "sh", file});
  const double millions = nlohmann::json::parse(ours.output)["packets"].get<double>() / 1e6;
  fmt::print(
      "audit of {:.2f} M packets: {:.1f} M a second, {:.0f} MiB, {:.0f}x as fast as tshark -r\n",
      millions, millions / ours.cpu_seconds, ratio(ours.peak_memory, 1_MiB),
      tshark.cpu_seconds / ours.cpu_seconds);
}

// The median ratio of the first command's wall time to the second's, over runs that take turns.
double wall_ratio(const std::vector<std::string>& first, const std::vector<std::string>& second,
                  size_t runs) {
  const auto seconds_of = [](const std::vector<std::string>& command) {
    const auto start = std::chrono::steady_clock::now();
    must_run(command);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  std::vector<double> ratios(runs);
  std::ranges::generate(ratios, [&] { return seconds_of(first) / seconds_of(second); });
  std::ranges::sort(ratios);
  return ratios[runs / 2];
}

void bench_studies(const Options& options) {
  if (std::string_view("studies").find(options.only) == std::string::npos) return;
  const TempFolder folder;
  for (const char* const name : {"websearch", "incast"}) {
    const std::string scenario = fmt::format(ROCELAB_SOURCE "/bench/{}.yaml", name);
    fmt::print("{} with its report and tables: {:.2f}x the time without\n", name,
               wall_ratio({ROCELAB_PROGRAM, "run", scenario, "-o", folder.path()},
                          {ROCELAB_PROGRAM, "run", scenario}, options.runs));
  }
  const auto sweep = [](const char* jobs) {
    const std::string scenario = ROCELAB_SOURCE "/examples/tune.yaml";
    return std::vector<std::string>{ROCELAB_PROGRAM, "sweep", scenario, "--vary",
                                    "seed=1..16",    "-j",    jobs};
  };
  fmt::print("a sweep on two cores: {:.2f}x as fast as on one\n",
             wall_ratio(sweep("1"), sweep("2"), options.runs));
  fmt::print("the gate's standard suite: {:.1f} s of CPU time\n",
             must_run({ROCELAB_PROGRAM, "gate", ROCELAB_SOURCE "/examples/gate.yaml"}).cpu_seconds);
}

int run_benchmarks(int argc, char** argv) {
  Options options;
  CLI::App app("Measures speed and memory. Let nothing else run meanwhile.", "./dev bench");
  app.add_option("peer,--peer", options.peer,
                 "A shell command that runs the ns-3 config given after it");
  app.add_option("--only", options.only, "Run the cases whose name has this text");
  app.add_option("--cc", options.controllers, "C controllers to compare with the built-in one");
  app.add_option("--runs", options.runs, "Runs to take the median of")->check(CLI::PositiveNumber);
  app.add_option("--data", options.data, "The reference data")->envname("ROCELAB_TEST_DATA");
  CLI11_PARSE(app, argc, argv);

  fmt::print("{:<28}{:>10}{:>10}{:>8}{:>10}\n", "case", "M hops", "M hops/s", "CPU s", "peak MiB");
  bench_ns3_case(options, "fat_websearch30", "dcqcn");
  bench_ns3_case(options, "fat_websearch30", "hpcc");
  bench_spectrum(options);
  bench_ns3_case(options, "perm1024", "dcqcn");
  bench_controllers(options, "websearch", options.controllers);
  bench_controllers(options, "incast", options.controllers);
  bench_controllers(options, "sparse", {});
  bench_audit(options);
  bench_studies(options);
  return 0;
}

}  // namespace
}  // namespace rocelab

int main(int argc, char** argv) {
  try {
    return rocelab::run_benchmarks(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
