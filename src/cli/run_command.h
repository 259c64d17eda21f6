// rocelab run.
#pragma once

#include <optional>
#include <string>

#include "cli/exit_status.h"
#include "formats/scenario_file.h"

namespace rocelab {

struct RunOptions {
  std::string scenario;
  std::optional<std::string> output_folder;
  ScenarioChanges changes;
  size_t threads = 0;  // As many as help.
  bool json = false;
};

// Throws an InputError before anything has run.
ExitStatus run_command(const RunOptions& options);

}  // namespace rocelab
