// The other programs that rocelab runs, and the Debian packages that have them.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace rocelab {

struct Tool {
  std::string_view program;
  std::string_view packages;
  std::string_view purpose;
};

std::span<const Tool> known_tools();
// "apt install ninja-build".
std::string how_to_install(std::string_view program);

}  // namespace rocelab
