// The reference of commands, made from the same definitions that read them.
#pragma once

#include <CLI/CLI.hpp>

namespace rocelab {

// Those directly under this one that its help shows.
std::vector<const CLI::App*> listed_commands(const CLI::App& command);

std::string man_page(const CLI::App& app);
// In Markdown.
std::string command_reference(const CLI::App& app);

}  // namespace rocelab
