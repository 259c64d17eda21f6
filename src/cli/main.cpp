#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>

#include "cli/audit_command.h"
#include "cli/course_commands.h"
#include "cli/fleet_command.h"
#include "cli/lab_commands.h"
#include "cli/pcc_commands.h"
#include "cli/run_command.h"
#include "cli/study_commands.h"
#include "lab/shell/shell.h"

namespace rocelab {
namespace {

void add_pcc_commands(CLI::App& app, PccOptions& options, Action& action) {
  CLI::App* const pcc =
      app.add_subcommand("pcc", "Write, inspect and check a controller")->require_subcommand(1);
  const auto add = [&](const char* name, const char* summary,
                       ExitStatus (*command)(const PccOptions&)) {
    return pcc->add_subcommand(name, summary)->callback([&, command] {
      action = [&, command] { return command(options); };
    });
  };
  add("new", "Write a small working controller, with a scenario", pcc_new)
      ->add_option("FOLDER", options.subject.controller, "A new folder")
      ->required()
      ->type_name("");
  for (CLI::App* const command :
       {add("info", "List a controller's slots, parameters and counters", pcc_info),
        add("check", "Find what would fail on a card, and run hard cases", pcc_check)}) {
    command
        ->add_option("CONTROLLER", options.subject.controller,
                     "A name, or a folder of DOCA PCC code")
        ->required()
        ->type_name("");
    add_set_option(*command, options.subject.assignments);
    command->add_flag("--json", options.json, "Print JSON");
  }
}

void add_run_command(CLI::App& app, RunOptions& options, Action& action) {
  CLI::App* const run = app.add_subcommand("run", "Run a scenario and say what happened");
  run->callback([&] { action = [&] { return run_command(options); }; });
  run->add_option("SCENARIO", options.scenario, "A YAML scenario, or an HPCC ns-3 config.txt")
      ->required()
      ->type_name("");
  run->add_option("-o,--output", options.output_folder, "Write the results into this folder")
      ->type_name("DIR");
  run->add_option("--cc", options.changes.controller,
                  fmt::format("Run this on every NIC: {}, or a folder of DOCA PCC code",
                              fmt::join(controller_names(), ", ")))
      ->type_name("NAME|FOLDER");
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
  run->add_flag("--json", options.json, "Print the summary as JSON");
}

void add_audit_command(CLI::App& app, AuditOptions& options, Action& action) {
  CLI::App* const audit =
      app.add_subcommand("audit", "Find QoS faults in configurations or captures");
  audit->callback([&] { action = [&] { return audit_command(options); }; });
  audit
      ->add_option("FILE", options.files,
                   "A scenario; NVUE or SONiC configs, with or without a topology; or captures")
      ->required()
      ->type_name("");
  add_set_option(*audit, options.assignments);
  audit->add_flag("--trace", options.trace, "Show what each hop does with data, ACKs and CNPs");
  audit->add_flag("--json", options.json, "Print JSON");
}

int run_program(int argc, char** argv) {
  if (const std::optional<int> status = run_as_node_command(argc, argv)) return *status;
  CLI::App app("A RoCEv2 fabric in software.", "rocelab");
  app.set_version_flag("--version", "rocelab " ROCELAB_VERSION);
  Action action;
  RunOptions run_options;
  add_run_command(app, run_options, action);
  AuditOptions audit_options;
  add_audit_command(app, audit_options, action);
  StudyOptions study_options;
  add_study_commands(app, study_options, action);
  PccOptions pcc_options;
  add_pcc_commands(app, pcc_options, action);
  LabOptions lab_options;
  add_lab_commands(app, lab_options, action);
  CourseOptions course_options;
  add_course_commands(app, course_options, action);
  FleetOptions fleet_options;
  add_fleet_command(app, fleet_options, action);
  std::vector<std::string> arguments(argv + std::min(argc, 1), argv + argc);
  take_script_arguments(arguments, fleet_options);
  take_node_command(arguments, lab_options);
  try {
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kFine : kBadInput;
  }
  if (!action) {
    fmt::print(stderr, "{}", app.help());
    return kBadInput;
  }
  return action();
}

}  // namespace
}  // namespace rocelab

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // A file past its quota is then an error like any other.
  try {
    return rocelab::run_program(argc, argv);
  } catch (const std::bad_alloc&) {
    std::fputs("error: out of memory\n  Use a smaller topology, or fewer flows.\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
  }
  return rocelab::kBadInput;
}
