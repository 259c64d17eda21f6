// rocelab pcc new, info and check.
#pragma once

#include "cli/options.h"
#include "workbench/subject.h"

namespace rocelab {

struct PccOptions {
  Subject subject;
  bool json = false;
};

void add_pcc_commands(CLI::App& app, PccOptions& options, Action& action);

}  // namespace rocelab
