// Changing one scenario tree by another: `nodes` entries, and --set flags.
#pragma once

#include <string>

#include "formats/value.h"

namespace rocelab {

// Puts `value` under its key in a hosts or switches section. Parameters merge by name, and those
// of a controller, NIC or ASIC are dropped when another is named.
void override_setting(Value& section, const Value& value);

// Applies "dotted.path=YAML". A number in the path picks a list's entry, from 0.
void apply_assignment(Value& root, const std::string& assignment,
                      std::string_view option = "--set");

}  // namespace rocelab
