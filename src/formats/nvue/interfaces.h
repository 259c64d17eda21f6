// The physical ports of an NVUE configuration, with what they take from their bonds.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/nvue/config.h"

namespace rocelab {

struct NvuePort {
  NvueConfig qos;
  NvueConfig link;
  // The config itself shows that the switch has this port, with a cable or without.
  bool is_declared = false;
};

// A port that is broken out is no port, and its settings are not its children's.
std::map<std::string, NvuePort, NaturalOrder> nvue_ports(const NvueConfig& config);

}  // namespace rocelab
