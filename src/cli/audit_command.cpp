#include "cli/audit_command.h"

#include <fmt/format.h>

#include "report/audit_report.h"

namespace rocelab {

ExitStatus audit_command(const AuditOptions& options) {
  const Audit audit =
      audit_files({options.files.begin(), options.files.end()}, options.assignments);
  fmt::print("{}", options.json ? audit_json(audit) : audit_text(audit, options.trace));
  return status_of(audit.findings);
}

}  // namespace rocelab
