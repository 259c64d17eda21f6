// NVUE commands. This reads the RoCE mode, and refuses the rest by name.
#pragma once

#include <string>
#include <vector>

#include "core/error.h"
#include "scenario/qos.h"

namespace rocelab {

struct NvueText {
  std::string commands;
  Position first_line;
};

// Applies each text in turn to a switch fresh from the factory.
Qos read_nvue(const std::vector<NvueText>& texts);

}  // namespace rocelab
