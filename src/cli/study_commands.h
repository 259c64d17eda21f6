// The arguments of compare, sweep, tune and gate.
#pragma once

#include "cli/options.h"
#include "evaluate/studies.h"

namespace rocelab {

void add_study_commands(CLI::App& app, StudyOptions& options, Action& action);

}  // namespace rocelab
