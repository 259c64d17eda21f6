// The result of an audit, for people and for programs. docs/audit.md describes both.
#pragma once

#include <string>

#include "audit/audit.h"

namespace rocelab {

std::string audit_text(const Audit& audit, bool with_trace);
std::string audit_json(const Audit& audit);

}  // namespace rocelab
