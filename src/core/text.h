// Small string operations that readers and writers share.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace rocelab {

std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
std::string_view trim(std::string_view text);
// Splits at any of `separators`, and drops empty pieces.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
std::string replaced(std::string text, std::string_view from, std::string_view to);
// With the empty ones, and without their endings.
std::vector<std::string_view> lines_of(std::string_view text);

struct Numbered {
  std::string_view prefix;
  std::string_view digits;
};
// Splits off the digits at the end of a name.
Numbered split_number(std::string_view name);

// Quoted, if a shell would otherwise take it for more than text.
std::string shell_word(std::string_view text);
std::string without_colours(std::string text);
// For a terminal: colours and the like are removed, and whatever else is not plain ASCII becomes
// "?".
std::string printable(std::string_view text);
// With all but letters, digits, "-" and "_" written as "%2f" is.
std::string file_name_for(std::string_view name);
// "1 flow", "3,201 flows", "2 switches".
std::string count_of(int64_t count, std::string_view noun);

}  // namespace rocelab
