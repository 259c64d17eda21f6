// Changing one scenario tree by another: `nodes` entries, --set and --cc.
#pragma once

#include <string>

#include "formats/inputs.h"
#include "formats/value.h"

namespace rocelab {

// Whether this key of a hosts or switches section merges by name.
bool holds_parameters(std::string_view key);

// Puts `value` under its key in a hosts or switches section. Parameters merge by name, and those
// of a controller, NIC or ASIC are dropped when another is named.
void override_setting(Value& section, const Value& value);

// Applies "dotted.path=YAML". A number in the path picks a list's entry, from 0.
void apply_assignment(Value& root, const std::string& assignment,
                      std::string_view option = "--set");

// What --cc does. Parameters stay only if they were written for this controller.
void set_controller_everywhere(Value& root, Value controller, Inputs& inputs);

}  // namespace rocelab
