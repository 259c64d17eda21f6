// What Cumulus Linux sets by itself, out of the box and in each mode of `nv set qos roce`.
#pragma once

#include <string_view>

#include "formats/nvue/config.h"

namespace rocelab {

// Empty if RoCE is off.
std::string_view roce_mode_of(const NvueConfig& config);

// The `qos` branch as it acts: the mode's settings, with the explicit ones laid over them.
NvueConfig effective_qos(const NvueConfig& config);

}  // namespace rocelab
