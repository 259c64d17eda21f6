#pragma once

#include <CLI/CLI.hpp>

namespace rocelab {

// The commands, flags and names that the last word of `line` may become, a line each. Where there
// are none, the shell offers files.
std::string completions(const CLI::App& app, const std::string& line);

}  // namespace rocelab
