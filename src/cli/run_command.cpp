#include "cli/run_command.h"

#include <fmt/format.h>

#include <cstdio>

#include "api/run.h"
#include "cli/output_to_errors.h"
#include "core/interrupts.h"
#include "core/unit_text.h"
#include "report/progress_bar.h"
#include "report/skip_hint.h"
#include "report/terminal.h"

namespace rocelab {
namespace {

void run_with_progress(const RunOptions& options, std::optional<ScenarioRun>& run) {
  const Stopwatch stopwatch;
  const TextFile file = read_named_file(options.scenario);
  LoadedScenario loaded = read_scenario(file, options.changes);
  std::optional<LoadedScenario> healthy;
  if (options.fault_cost) healthy = read_without_faults(file, options.changes);
  const OutputToErrors redirected;
  std::optional<Interrupts> interrupts;
  std::optional<ProgressBar> bar;
  SkipHint hint(loaded);
  const auto on_start = [&] {
    interrupts.emplace();
    bar.emplace();
  };
  const auto watch = [&](const Progress& progress) {
    if (const std::string note = hint.at(progress.fraction, bar->elapsed()); !note.empty())
      bar->say(note);
    bar->show(progress.fraction, rounded(progress.simulated) + " simulated");
    return !interrupts->came();
  };
  run.emplace(std::move(loaded),
              ScenarioRun::Options{.threads = options.threads,
                                   .writes_files = true,
                                   .folder = options.output_folder,
                                   .without_faults = healthy ? &healthy->scenario : nullptr,
                                   .on_start = on_start,
                                   .watcher = watch,
                                   .stopwatch = stopwatch});
}

ExitStatus run_command(const RunOptions& options) {
  std::optional<ScenarioRun> run;
  run_with_progress(options, run);
  const Results& results = run->results();
  // Files first: a reader that has closed the pipe must not cost the results.
  std::string where;
  std::exception_ptr failure;
  try {
    where = run->write_files();
  } catch (const std::exception&) {
    failure = std::current_exception();  // Nor must a full disk cost the summary.
  }
  fmt::print(stderr, "{}{}", terminal_printed(results), run->notes());
  if (options.json) {
    fmt::print(stderr, "{}", terminal_findings(results.findings));
    fmt::print("{}", run->summary());
  } else {
    fmt::print("{}{}", terminal_summary(run->scenario(), results, run->cost()), where);
  }
  if (failure) std::rethrow_exception(failure);
  return results.ending == Ending::kInterrupted ? kInterrupted : status_of(results.findings);
}

}  // namespace

void add_run_command(CLI::App& app, RunOptions& options, Action& action) {
  CLI::App* const run = app.add_subcommand("run", "Run a scenario and say what happened");
  run->callback([&] { action = [&] { return run_command(options); }; });
  run->add_option("SCENARIO,-c", options.scenario,
                  "A YAML scenario, or an ns-3 config such as SimAI.conf")
      ->required()
      ->type_name("");
  run->add_option("-o,--output", options.output_folder, "Write the results into this folder")
      ->type_name("DIR");
  run->add_option("--cc", options.changes.controller,
                  fmt::format("Run this on every NIC: {}, or a folder of DOCA PCC code",
                              fmt::join(controller_names(), ", ")))
      ->type_name("NAME|FOLDER");
  add_workload_options(*run, options.changes.assignments);
  add_set_option(*run, options.changes.assignments);
  run->add_option("--events", options.changes.log_events,
                  "Write this flow's PCC events to DIR/events.csv")
      ->type_name("FLOW");
  run->add_option("--seed", options.changes.seed, "Seed every random choice with this")
      ->type_name("N");
  run->add_option("--threads", options.threads,
                  "They change no result; the default is as many as help")
      ->check(CLI::Range(1, 4096).description(""))
      ->type_name("N");
  run->add_flag("--fault-cost", options.fault_cost,
                "Run it without its faults too, and say what they cost");
  run->add_flag("--json", options.json, "Print the summary as JSON");
}

}  // namespace rocelab
