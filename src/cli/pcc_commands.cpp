#include "cli/pcc_commands.h"

#include <fmt/format.h>

#include "cli/output_to_errors.h"
#include "core/process.h"
#include "core/text.h"
#include "workbench/check.h"
#include "workbench/info.h"
#include "workbench/scaffold.h"

namespace rocelab {
namespace {

ExitStatus pcc_new(const PccOptions& options) {
  const std::filesystem::path folder = options.subject.controller;
  write_scaffold(folder);
  fmt::print("Wrote {} and {}. Next:\n  rocelab run {}\n  rocelab pcc check {}\n",
             (folder / "controller.c").string(), (folder / "scenario.yaml").string(),
             shell_word((folder / "scenario.yaml").string()), shell_word(folder.string()));
  return kFine;
}

ExitStatus pcc_info(const PccOptions& options) {
  std::string text;
  try {
    const OutputToErrors redirected;
    text = controller_info(options.subject, options.json);
  } catch (const ControllerFault& fault) {
    fmt::print(stderr, "error: {}\n", fault.what());
    return kErrorFound;
  }
  fmt::print("{}", text);
  return kFine;
}

ExitStatus pcc_check(const PccOptions& options) {
  CheckReport report;
  {
    const OutputToErrors redirected;
    report = check_controller(options.subject, this_program());
  }
  fmt::print("{}", options.json ? check_json(report) : check_text(report));
  return status_of(report.findings);
}

}  // namespace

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

}  // namespace rocelab
