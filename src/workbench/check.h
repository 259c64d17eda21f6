// rocelab pcc check: what would fail on a card, and how the controller fares in hard cases.
#pragma once

#include <string>
#include <vector>

#include "run/results.h"
#include "workbench/subject.h"

namespace rocelab {

struct CaseOutcome {
  std::string name;
  std::optional<Totals> totals;  // Empty if the controller failed.
};

struct CheckReport {
  std::string name;
  std::vector<CaseOutcome> cases;
  std::vector<Finding> findings;  // The most severe first.
};

// `program` is rocelab itself. The sanitizers' run-time must be loaded before all else, so each
// case first runs in a process of its own.
CheckReport check_controller(const Subject& subject, const std::string& program);

std::string check_text(const CheckReport& report);
std::string check_json(const CheckReport& report);

}  // namespace rocelab
