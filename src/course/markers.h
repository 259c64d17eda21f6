// The regions of a file that hold answers, between comments that mark them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace rocelab {

struct Region {
  Position position;  // Of its first marker.
  std::string text;
};

struct Hollowed {
  std::string scaffold;
  std::vector<Region> answers;
};

// Puts a TODO, and any stand-in code, in the place of each region. Every other byte stays.
// Throws an InputError for a marker that is unclosed, nested, stray or misspelt.
Hollowed hollow_out(std::string_view bytes, const std::string& file);

}  // namespace rocelab
