// YAML text to a Value, and back.
#pragma once

#include <string>

#include "formats/value.h"

namespace rocelab {

// `origin` is the text's first line, or a flag (line 0) that all its values are then blamed on.
Value parse_yaml(const std::string& text, const Position& origin);

// Compact puts short maps and lists on one line.
enum class YamlStyle : uint8_t { kCompact, kBlock };
std::string to_yaml(const Value& value, YamlStyle style = YamlStyle::kCompact);

}  // namespace rocelab
