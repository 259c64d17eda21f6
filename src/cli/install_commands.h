// rocelab examples, doctor and schema, and what the man page and shell completion are made by.
#pragma once

#include "cli/options.h"

namespace rocelab {

struct InstallOptions {
  std::string name;  // Of an example, or of the manual's format.
  std::string folder;
  bool json = false;
};

void add_install_commands(CLI::App& app, InstallOptions& options, Action& action);

}  // namespace rocelab
