// NVUE's lists, such as "0-3,5" and "swp1-4,7,swp9s0-1".
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace rocelab {

// Each from 0 to `most`. `what` names them in an error.
std::vector<std::string> expand_numbers(std::string_view list, int64_t most, std::string_view what,
                                        const Position& at);
std::vector<std::string> expand_interfaces(std::string_view list, const Position& at);

}  // namespace rocelab
