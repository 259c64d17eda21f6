// JSON text to a Value.
#pragma once

#include <string>

#include "formats/value.h"

namespace rocelab {

// Whether the text begins as a JSON object, or a list of them, does.
bool looks_like_json(std::string_view text);
// `origin` is the text's first line. Numbers and booleans become text.
Value parse_json(const std::string& text, const Position& origin);

}  // namespace rocelab
