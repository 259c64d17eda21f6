// Tells switch configurations from the other files in a folder.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace rocelab {

// Whether it has some of the words of NVUE or SONiC. It may still be malformed.
bool is_config_text(std::string_view text);
bool is_config_file(const std::filesystem::path& path);
// At any depth, in order of name. Throws an InputError if there is none.
std::vector<std::filesystem::path> config_files_in(const std::filesystem::path& folder);

}  // namespace rocelab
