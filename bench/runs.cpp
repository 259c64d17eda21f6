// Measures each case of the table of runs, with its variants and its peers.
#include <fmt/format.h>

#include "cases.h"
#include "core/temp_folder.h"
#include "table.h"

namespace rocelab {
namespace {

namespace fs = std::filesystem;

// A run of every packet that takes longer is made once.
constexpr Seconds kLongestRepeated(20);

Command command_for(const Case& each, const Variant& variant, const fs::path& scratch) {
  Command command{variant.program, "run", each.scenario, "--json"};
  // An ns-3 config would otherwise write beside itself. Another build may not replace our files.
  if (!each.peers.empty())
    command.insert(command.end(),
                   {"-o", scratch / (variant.program == ROCELAB_PROGRAM ? "ours" : "theirs")});
  command.insert(command.end(), each.flags.begin(), each.flags.end());
  command.insert(command.end(), variant.flags.begin(), variant.flags.end());
  if (!command.back().starts_with("--threads")) command.emplace_back("--threads=1");
  return command;
}

std::string comparison_of(const Variant& variant, const Measured& base, const Measured& run) {
  if (variant.program != ROCELAB_PROGRAM)
    return fmt::format("this one is {:.2f}x as fast", run.wall / base.wall);
  if (variant.flags == std::vector<std::string>{kSkipExact} &&
      RunFigures(run).digest != RunFigures(base).digest)
    throw std::runtime_error("'skip: exact' has changed the results of the last case");
  return beside(base, run);
}

void bench_case(Case each, const Options& options, const fs::path& scratch) {
  std::erase_if(each.variants, [&](const Variant& variant) {
    return variant.is_tenfold && options.skips_tenfold;
  });
  each.variants.insert(each.variants.begin(), {each.name, {}});
  std::ranges::stable_sort(each.variants, {}, &Variant::is_tenfold);
  std::vector<Command> commands;
  for (const Variant& variant : each.variants)
    commands.push_back(command_for(each, variant, scratch));
  const auto usual = std::ranges::count(each.variants, false, &Variant::is_tenfold);
  const bool has_every_packet = std::ranges::count(each.flags, kEveryPacket) > 0;
  std::vector<Measured> runs =
      median_runs({commands.begin(), commands.begin() + usual}, options.runs,
                  has_every_packet ? kLongestRepeated : Seconds::max());
  const RunFigures figures(runs[0]);
  print_row(each.name, runs[0], figures.hops, skipping_in_words(figures));
  for (size_t i = 1; i < commands.size(); ++i) {
    if (i == runs.size()) runs.push_back(must_run(commands[i]));
    print_row("  " + each.variants[i].name, runs[i], RunFigures(runs[i]).hops,
              comparison_of(each.variants[i], runs[0], runs[i]));
  }
  for (const Peer& peer : each.peers) {
    if (peer.command.empty()) continue;
    // Ours runs again on both sides of the peer, since the machine's pace drifts.
    const double before = median_runs({commands[0]}, options.runs)[0].cpu_seconds;
    const Measured theirs = run_peer(peer, TempFolder().path());
    const double ours = (before + median_runs({commands[0]}, options.runs)[0].cpu_seconds) / 2;
    print_row(
        "  " + peer.name, theirs, figures.hops,
        fmt::format("{:.1f}x the {:.2f} s of rocelab around it", theirs.cpu_seconds / ours, ours));
  }
}

}  // namespace

Measured run_peer(const Peer& peer, const fs::path& copy) {
  for (const std::string& name : peer.other_files) fs::copy(peer.file.parent_path() / name, copy);
  fs::copy(peer.file, copy);
  return must_run({"sh", "-c", fmt::format(R"(cd "$1" && {} "$2" >/dev/null)", peer.command), "sh",
                   copy, peer.file.filename()});
}

void bench_runs(const Options& options) {
  const TempFolder scratch;
  std::vector<Case> cases;
  if (!options.data.empty() && fs::exists(fs::path(options.data) / "ns3")) {
    cases = ns3_cases(options, scratch.path());
  } else {
    fmt::print("The ns-3 cases are skipped: set ROCELAB_TEST_DATA.\n");
  }
  for (const std::vector<Case>& more : {own_cases(options), skipping_cases()})
    cases.insert(cases.end(), more.begin(), more.end());
  std::erase_if(cases, [&](const Case& each) { return !options.wants(each.name); });
  if (!cases.empty()) print_heading();
  for (const Case& each : cases) bench_case(each, options, scratch.path());
}

}  // namespace rocelab
