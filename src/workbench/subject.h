// The controller that a workbench command is about, in a scenario of the workbench's own.
#pragma once

#include <string>
#include <vector>

#include "formats/scenario/file.h"

namespace rocelab {

struct Subject {
  std::string controller;                // A name or a folder.
  std::vector<std::string> assignments;  // The user's --set flags.

  // `yaml` names no controller.
  LoadedScenario in(const std::string& yaml) const {
    return read_scenario({"the workbench's scenario", yaml},
                         {controller, std::nullopt, assignments});
  }
  LoadedScenario alone() const {
    return in("topology: {star: {hosts: 2}}\ntraffic: [{flows: {from: h1, to: h0, size: 1KB}}]");
  }
};

}  // namespace rocelab
