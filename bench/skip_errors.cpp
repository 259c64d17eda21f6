// How wrong `skip: steady` is, and whether it knows: each kind of traffic under each condition,
// against a run of every packet.
#include <fmt/format.h>

#include <cmath>

#include "cases.h"
#include "core/temp_folder.h"
#include "core/text.h"
#include "core/text_file.h"
#include "table.h"

namespace rocelab {
namespace {

struct TrialTraffic {
  std::string name;
  std::string entries;
  int midway_ms;  // About half of the time that it takes.
};

std::vector<TrialTraffic> trial_traffic() {
  return {
      {"dense step",
       "training: {model: {name: llama-3.1-8b, vocabulary: 16384}, layers: 4, tp: 2, pp: 2, "
       "batch: 128}",
       200},
      {"experts' step",
       "training: {model: mixtral-8x7b, layers: 2, pp: 2, ep: 8, batch: 128, sequence: 2048}", 130},
      {"all-reduce", "collective: {op: all_reduce, algorithm: nccl, size: 256MiB, iterations: 12}",
       15},
      {"all-to-all", "collective: {op: all_to_all, algorithm: nccl, size: 1GiB}", 8},
      {"incasts",
       "flows: {from: h1-7, to: h0, size: 400MB}, flows: {from: h8-14, to: h15, size: 600MB}, "
       "flows: {from: h9-11, to: h0, size: 200MB, start: 20ms}",
       40},
      {"permutation", "permutation: {size: 800MB}", 10},
      {"random arrivals", "poisson: {sizes: 200MB, load: 30%, duration: 50ms}", 25}};
}

std::vector<Variant> trial_conditions(const Options& options, int midway_ms) {
  const auto fault = [](const std::string& entries) { return "--set=faults=[" + entries + "]"; };
  const std::string outage =
      fault(fmt::format("{{link: [leaf0, spine0], down: true, at: {}ms, until: {}ms}}", midway_ms,
                        midway_ms * 3 / 2));
  return {{"DCQCN", {}},
          {"slow, lossy",
           {fault("{link: [leaf0, spine0], speed: 100G}, "
                  "{link: [h1, leaf1], drop: 0.001%}")}},
          {"in C, an outage", {"--cc", options.controllers.front(), outage}},
          {"in C, spraying", {"--cc", options.controllers.back(), "--set=hosts.spray=oblivious"}}};
}

// It is empty for a job, whose queue pairs last as long as it does.
std::optional<double> p99_completion(const std::filesystem::path& flows) {
  constexpr size_t kColumn = 5;
  const std::string text = read_text_file(flows, {});
  std::vector<double> times;
  for (const std::string_view line : lines_of(text)) {
    size_t at = 0;
    for (size_t column = 0; column < kColumn; ++column) at = line.find(',', at) + 1;
    if (at < line.size() && std::isdigit(line[at]) != 0)
      times.push_back(std::stod(std::string(line.substr(at))));
  }
  if (times.empty()) return std::nullopt;
  std::ranges::sort(times);
  return times[times.size() * 99 / 100];
}

struct TrialTally {
  int cases = 0;
  int approximated = 0;
  int covered = 0;  // Of those.
  double worst_time = 0;
  double worst_completion = 0;
};

void try_skipping(const TrialTraffic& traffic, const Variant& condition, TrialTally& tally) {
  const TempFolder folder;
  const auto run = [&](const char* skip) {
    Command command{ROCELAB_PROGRAM, "run",         bench_file("skip-errors"),
                    "--json",        "--threads=1", "-o",
                    folder.path(),   skip,          "--set=traffic=[" + traffic.entries + "]"};
    command.insert(command.end(), condition.flags.begin(), condition.flags.end());
    const Measured measured = must_run(command);
    return std::tuple(RunFigures(measured), p99_completion(folder.path() / "flows.csv"),
                      measured.wall);
  };
  const auto [full, full_p99, full_wall] = run(kEveryPacket);
  const auto [steady, steady_p99, steady_wall] = run(kSkipSteady);
  const double time = std::abs(steady.simulated_ns / full.simulated_ns - 1);
  const double completion = full_p99 ? std::abs(steady_p99.value_or(0) / *full_p99 - 1) : 0;
  // A case in which nothing was approximated is no evidence for the error that is reported.
  const bool is_approximate = steady.digest != full.digest;
  const bool is_covered =
      steady.time_error >= time && (!full_p99 || steady.completion_error >= completion);
  ++tally.cases;
  tally.approximated += is_approximate ? 1 : 0;
  tally.covered += is_approximate && is_covered ? 1 : 0;
  tally.worst_time = std::max(tally.worst_time, time);
  tally.worst_completion = std::max(tally.worst_completion, completion);
  fmt::print("{:<32}{:>8.1f}%{:>7.1f}x{:>10}{:>10}{:>10}{:>10}{}\n",
             traffic.name + ", " + condition.name, 100 * steady.skipped, full_wall / steady_wall,
             error_in_words(time), error_in_words(steady.time_error),
             full_p99 ? error_in_words(completion) : "-", error_in_words(steady.completion_error),
             is_approximate && !is_covered ? "  not covered" : "");
}

}  // namespace

void bench_skip_errors(const Options& options) {
  if (!options.wants("skip errors")) return;
  fmt::print("\n{:<32}{:>9}{:>8}{:>10}{:>10}{:>10}{:>10}\n", "errors of skip: steady", "skipped",
             "gain", "time", "reported", "p99 FCT", "reported");
  TrialTally tally;
  for (const TrialTraffic& traffic : trial_traffic()) {
    for (const Variant& condition : trial_conditions(options, traffic.midway_ms))
      try_skipping(traffic, condition, tally);
  }
  fmt::print(
      "The worst of {} is off by {} in time and {} in p99 completion. The reported errors cover "
      "the true ones in {} of the {} whose results differ.\n",
      tally.cases, error_in_words(tally.worst_time), error_in_words(tally.worst_completion),
      tally.covered, tally.approximated);
}

}  // namespace rocelab
