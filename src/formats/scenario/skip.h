// Reads `skip`, and sets `steady` aside for work that cannot take an approximate answer.
#pragma once

#include <string_view>

#include "formats/scenario/file.h"

namespace rocelab {

// The code of the remark that says so.
constexpr const char* kSkipIgnored = "skip-ignored";
// If this variable is set, every `steady` is read as `exact`. It reaches the runs of a script.
constexpr const char* kExactVariable = "ROCELAB_EXACT";

Skip read_skip(Value& value, Inputs& inputs);

// These two leave any setting but `steady` as it is. `work` is such as "the gate".
// The resolved scenario says `exact` too, so that it repeats the run.
void take_exact_path(LoadedScenario& loaded, std::string_view work);
// For a fabric that can be changed at any time. The resolved scenario keeps its setting.
LoadedScenario with_every_packet(LoadedScenario loaded, std::string_view work);

}  // namespace rocelab
