// Runs a command in a guest, as if it were this process.
#pragma once

#include <string>
#include <vector>

#include "lab/process/home.h"

namespace rocelab {

// Returns its exit status. With a terminal here it has one there.
int run_in_guest(const LabHome& home, const std::string& node,
                 const std::vector<std::string>& command);

}  // namespace rocelab
