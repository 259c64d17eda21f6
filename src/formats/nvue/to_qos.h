// What an NVUE configuration makes a switch do.
#pragma once

#include "formats/inputs.h"
#include "formats/nvue/config.h"
#include "scenario/qos.h"

namespace rocelab {

// Throws an InputError for settings that cannot hold together, as `nv config apply` would.
Qos nvue_qos(const NvueConfig& config, Inputs& inputs);

}  // namespace rocelab
