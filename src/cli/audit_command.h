// rocelab audit.
#pragma once

#include <string>
#include <vector>

#include "cli/exit_status.h"

namespace rocelab {

struct AuditOptions {
  std::vector<std::string> files;
  std::vector<std::string> assignments;
  bool trace = false;
  bool json = false;
};

ExitStatus audit_command(const AuditOptions& options);

}  // namespace rocelab
