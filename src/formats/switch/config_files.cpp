#include "formats/switch/config_files.h"

#include <algorithm>
#include <array>
#include <fstream>

#include "core/error.h"

namespace rocelab {

bool is_config_text(std::string_view text) {
  constexpr auto kSigns =
      std::to_array<std::string_view>({"nv set ", "- set:", "\"set\":", "\"DEVICE_METADATA\"",
                                       "\"PORT_QOS_MAP\"", "\"BUFFER_POOL\""});
  return std::ranges::any_of(
      kSigns, [&](std::string_view sign) { return text.find(sign) != std::string_view::npos; });
}

bool is_config_file(const std::filesystem::path& path) {
  std::error_code unreadable;
  if (!std::filesystem::is_regular_file(path, unreadable) || path.extension() == ".md")
    return false;
  std::ifstream file(path);
  bool found = false;
  for (std::string line; std::getline(file, line);) {
    // A scenario may have commands in it.
    if (line.starts_with("topology:")) return false;
    found = found || is_config_text(line);
  }
  return found;
}

std::vector<std::filesystem::path> config_files_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  for (std::filesystem::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    const std::string name = entry->path().filename();
    // Hidden files and editors' backups are not what the switches run.
    if (name.starts_with('.') || name.ends_with('~') || name.ends_with(".bak")) {
      entry.disable_recursion_pending();
    } else if (is_config_file(entry->path())) {
      files.push_back(entry->path());
    }
  }
  if (files.empty()) {
    throw InputError({folder.string()}, "this folder has no NVUE or SONiC configuration",
                     "Save each switch's 'nv config show', or its config_db.json, into it.");
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace rocelab
