// The cases that `pcc check` runs, and what it holds against a controller in each.
#pragma once

#include <string>
#include <vector>

#include "run/results.h"

namespace rocelab {

struct HardCase {
  std::string name;
  std::string yaml;  // It names no controller.
};

// In order: the verdict on one may compare it with an earlier one.
std::vector<HardCase> hard_cases();

// `incast` is the result of the plain incast, if that has run.
std::vector<Finding> judge(const HardCase& hard_case, const Scenario& scenario,
                           const Results& results, const Totals* incast);

}  // namespace rocelab
