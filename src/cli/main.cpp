#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdio>

#include "cc/builtin.h"
#include "cli/run_command.h"

namespace rocelab {
namespace {

void add_run_command(CLI::App& app, RunOptions& options) {
  CLI::App* const run = app.add_subcommand("run", "Run a scenario and say what happened");
  run->add_option("SCENARIO", options.scenario, "A YAML scenario, or an HPCC ns-3 config.txt")
      ->required()
      ->type_name("");
  run->add_option("-o,--output", options.output_folder, "Write the results into this folder")
      ->type_name("DIR");
  run->add_option("--cc", options.changes.controller,
                  fmt::format("Run this on every NIC: {}, or a folder of DOCA PCC code",
                              fmt::join(names_of(builtins()), ", ")))
      ->type_name("NAME|FOLDER");
  // Taken one at a time and whole, since CLI11 would split a value such as "[a, b]".
  run->add_option_function<std::string>(
         "--set", [&](const std::string& text) { options.changes.assignments.push_back(text); },
         "Change a setting, such as topology.speed=400G; may be repeated")
      ->trigger_on_parse()
      ->type_name("KEY=VALUE");
  run->add_option("--seed", options.changes.seed, "Seed every random choice with this")
      ->type_name("N");
  run->add_option("--threads", options.threads, "Worker threads; this version uses one")
      ->check(CLI::Range(1, 4096).description(""))
      ->type_name("N");
  run->add_flag("--json", options.json, "Print the summary as JSON");
}

int run_program(int argc, char** argv) {
  CLI::App app("A RoCEv2 fabric in software.", "rocelab");
  app.set_version_flag("--version", "rocelab " ROCELAB_VERSION);
  RunOptions options;
  add_run_command(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kFine : kBadInput;
  }
  if (app.get_subcommands().empty()) {
    fmt::print(stderr, "{}", app.help());
    return kBadInput;
  }
  return run_command(options);
}

}  // namespace
}  // namespace rocelab

int main(int argc, char** argv) {
  try {
    return rocelab::run_program(argc, argv);
  } catch (const std::bad_alloc&) {
    std::fputs("error: out of memory\n  Use a smaller topology, or fewer flows.\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
  }
  return rocelab::kBadInput;
}
