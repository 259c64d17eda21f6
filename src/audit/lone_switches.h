// Sorts configs into switches, and names those, where no topology says which there are.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "formats/switch/config.h"

namespace rocelab {

// One switch, as its files alone describe it.
struct LoneSwitch {
  std::string name;
  std::vector<std::filesystem::path> files;
  ConfigLayers layers;
};

// No two have the same name.
std::vector<LoneSwitch> lone_switches_in(const std::vector<std::filesystem::path>& paths,
                                         Inputs& inputs);

}  // namespace rocelab
