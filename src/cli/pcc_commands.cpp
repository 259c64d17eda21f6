#include "cli/pcc_commands.h"

#include <fmt/format.h>

#include "cli/output_to_errors.h"
#include "workbench/check.h"
#include "workbench/info.h"
#include "workbench/scaffold.h"

namespace rocelab {

ExitStatus pcc_new(const PccOptions& options) {
  const std::filesystem::path folder = options.subject.controller;
  write_scaffold(folder);
  fmt::print("Wrote {} and {}. Next:\n  rocelab run {}\n  rocelab pcc check {}\n",
             (folder / "controller.c").string(), (folder / "scenario.yaml").string(),
             (folder / "scenario.yaml").string(), folder.string());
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
    report = check_controller(options.subject, std::filesystem::read_symlink("/proc/self/exe"));
  }
  fmt::print("{}", options.json ? check_json(report) : check_text(report));
  return status_of(report.findings);
}

}  // namespace rocelab
