#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/options.h"
#include "formats/scenario/file.h"

namespace rocelab {

struct LabOptions {
  std::string name = "default";
  std::string subject;  // A scenario, a node or a port.
  std::string path;
  std::vector<std::string> words;
  std::vector<std::string> flags;  // That the lab reads itself.
  ScenarioChanges changes;
  bool fresh = false;
  bool json = false;
  bool once = false;
};

// Takes the command of `lab exec` out of the arguments, since its flags are not ours.
void take_node_command(std::vector<std::string>& arguments, LabOptions& options);
void add_lab_commands(CLI::App& app, LabOptions& options, Action& action);

}  // namespace rocelab
