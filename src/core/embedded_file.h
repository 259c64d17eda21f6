// A file of the source tree that is compiled into the program, by cmake/Embed.cmake.
#pragma once

#include <string_view>

namespace rocelab {

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace rocelab
