// A lab as it is now, written as a scenario.
#pragma once

#include "lab/lab.h"

namespace rocelab {

struct PresentScenario {
  std::string yaml;
  std::vector<TextFile> files;  // Their paths start from the scenario's folder.
};

// The files that it names are in the folder `inputs`.
PresentScenario present_scenario(Lab& lab, const std::string& inputs);

}  // namespace rocelab
