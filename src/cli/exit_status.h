#pragma once

#include <algorithm>
#include <vector>

#include "core/finding.h"

namespace rocelab {

enum ExitStatus : int { kFine = 0, kErrorFound = 1, kBadInput = 2, kInterrupted = 130 };

inline ExitStatus status_of(const std::vector<Finding>& findings) {
  return std::ranges::count(findings, Severity::kError, &Finding::severity) > 0 ? kErrorFound
                                                                                : kFine;
}

}  // namespace rocelab
