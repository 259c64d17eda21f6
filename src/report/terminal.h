// The result of a run, for people.
#pragma once

#include <string>

#include "report/summary.h"
#include "run/results.h"
#include "scenario/scenario.h"

namespace rocelab {

std::string terminal_summary(const Scenario& scenario, const Results& results, const RunCost& cost);
std::string terminal_findings(const std::vector<Finding>& findings);
// "1 error, 0 warnings."
std::string terminal_verdict(const std::vector<Finding>& findings);
// The first row is the heading.
std::string terminal_table(const std::vector<std::vector<std::string>>& rows);
// The first few lines that users' controllers printed.
std::string terminal_printed(const Results& results);
// All of them, for controller.log.
std::string controller_log(const Results& results);

}  // namespace rocelab
