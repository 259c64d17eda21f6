// rocelab pcc new, info and check.
#pragma once

#include "cli/exit_status.h"
#include "workbench/subject.h"

namespace rocelab {

struct PccOptions {
  Subject subject;
  bool json = false;
};

ExitStatus pcc_new(const PccOptions& options);
ExitStatus pcc_info(const PccOptions& options);
ExitStatus pcc_check(const PccOptions& options);

}  // namespace rocelab
