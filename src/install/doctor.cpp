#include "install/doctor.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/process.h"
#include "core/text.h"
#include "core/tools.h"
#include "doca/sources.h"
#include "lab/outside/image.h"
#include "report/findings_json.h"
#include "report/terminal.h"

namespace rocelab {
namespace {

Json survey_programs() {
  Json programs = Json::array();
  const auto add = [&](std::string_view name, std::string_view purpose, std::string_view lacking) {
    programs.push_back({{"name", name},
                        {"for", purpose},
                        {"found", lacking.empty()},
                        {"install", split(lacking, " ")}});
  };
  for (const Tool& tool : known_tools()) {
    const std::string name = tool.program == "cc" ? c_compiler()[0] : std::string(tool.program);
    const bool is_found = name.find('/') != std::string::npos ? std::filesystem::exists(name)
                                                              : !programs_called(name).empty();
    add(name, tool.purpose, is_found ? "" : tool.packages);
  }
  add("QEMU and a guest's packages", "nic: soft-roce", missing_guest_packages());
  return programs;
}

}  // namespace

std::string doctor_report(bool as_json) {
  const Json programs = survey_programs();
  if (as_json) return json_text(Json{{"programs", programs}});
  Rows rows{{"Program", "", "For"}};
  std::vector<std::string> packages;
  for (const Json& program : programs) {
    rows.push_back(
        {program["name"], program["found"] == true ? "found" : "MISSING", program["for"]});
    for (const Json& package : program["install"]) {
      if (std::ranges::count(packages, package.get<std::string>()) == 0)
        packages.push_back(package);
    }
  }
  return terminal_table(rows) +
         (packages.empty()
              ? "\nNothing is missing.\n"
              : fmt::format("\nEverything else works without them. To have them all:\n  sudo apt "
                            "install --no-install-recommends {}\n",
                            fmt::join(packages, " ")));
}

}  // namespace rocelab
