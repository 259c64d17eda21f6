// The commands that give real switches and cards the settings of a tuned scenario.
#pragma once

#include <string>
#include <vector>

#include "scenario/scenario.h"

namespace rocelab {

// For these dotted keys of it. Lines that start with # say where to type the next ones. It starts
// users' programs, to learn their parameters' indexes, so it is for a worker.
std::string apply_lines(const Scenario& tuned, const std::vector<std::string>& keys);

}  // namespace rocelab
