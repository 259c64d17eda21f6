// Files that are made in memory, and then written to a folder or compared with one. A list in that
// folder says which are ours, so that nobody else's is ever replaced or deleted.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace rocelab {

constexpr std::string_view kListOfOurs = ".rocelab-generated";

struct TreeFile {
  enum class Kind : uint8_t { kPlain, kProgram, kLink };

  Kind kind = Kind::kPlain;
  std::string bytes;  // Or where a link leads.

  bool operator==(const TreeFile&) const = default;
};

using FileTree = std::map<std::string, TreeFile>;

struct TreeChange {
  enum class Kind : uint8_t { kAdded, kChanged, kRemoved };

  Kind kind;
  std::string path;
};

// Whether it is relative, has no "..", and keeps out of git's folder.
bool stays_inside(const std::filesystem::path& path);
// Both must be canonical.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

// All below throw an InputError.
TreeFile read_tree_file(const std::filesystem::path& path);
FileTree read_tree(const std::filesystem::path& folder);

std::vector<TreeChange> changes_to(const std::filesystem::path& folder, const FileTree& wanted);
// Those that were written there the last time.
std::vector<std::string> files_of_ours(const std::filesystem::path& folder);
// Refuses what write_tree() would.
void check_writable(const std::filesystem::path& folder, const FileTree& wanted);
void write_tree(const std::filesystem::path& folder, const FileTree& wanted);
// From what is there to what is wanted, as `diff -u` prints it.
std::string diff_of(const std::filesystem::path& folder, const FileTree& wanted);
// "  added    a.c", a line each.
std::string describe(const std::vector<TreeChange>& changes);

}  // namespace rocelab
