#include "course/file_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "core/process.h"
#include "core/temp_folder.h"
#include "core/text.h"
#include "core/text_file.h"

namespace rocelab {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kListHeading =
    "# rocelab made these files, and will replace them. Edit the course instead.";

bool is_there(const fs::path& path) {
  std::error_code under_a_file;
  return fs::exists(fs::symlink_status(path, under_a_file));
}

bool is_real_folder(const fs::path& path) {
  return is_there(path) && fs::is_directory(fs::symlink_status(path));
}

// The first of its folders that is a file, or a link, which could lead anywhere.
std::optional<std::string> obstacle_to(const fs::path& folder, const fs::path& path) {
  fs::path so_far;
  for (const fs::path& part : path.parent_path()) {
    so_far /= part;
    if (is_there(folder / so_far) && !is_real_folder(folder / so_far)) return so_far;
  }
  return std::nullopt;
}

bool is_file_in(const fs::path& folder, const std::string& path) {
  return !obstacle_to(folder, path) && is_there(folder / path) && !is_real_folder(folder / path);
}

void write_list(const fs::path& folder, const std::set<std::string>& paths) {
  write_text_file(folder / kListOfOurs,
                  fmt::format("{}\n{}\n", kListHeading, fmt::join(paths, "\n")));
}

void write_tree_file(const fs::path& path, const TreeFile& file) {
  fs::create_directories(path.parent_path());
  if (file.kind == TreeFile::Kind::kLink || !fs::is_regular_file(fs::symlink_status(path)))
    fs::remove(path);
  if (file.kind == TreeFile::Kind::kLink) return fs::create_symlink(file.bytes, path);
  write_text_file(path, file.bytes);
  if (file.kind == TreeFile::Kind::kProgram)
    fs::permissions(path, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add);
}

void remove_with_empty_folders(const fs::path& folder, fs::path path) {
  std::error_code not_empty;
  while (!path.empty() && fs::remove(folder / path, not_empty)) path = path.parent_path();
}

}  // namespace

bool stays_inside(const fs::path& path) {
  return !path.empty() && path.is_relative() && path.string().find('\n') == std::string::npos &&
         std::ranges::none_of(path, [](const fs::path& part) {
           return part == ".." || part == "." || part == ".git";
         });
}

bool is_within(const fs::path& path, const fs::path& folder) {
  return (path / "").string().starts_with((folder / "").string());
}

TreeFile read_tree_file(const fs::path& path) {
  if (fs::is_symlink(path)) return {TreeFile::Kind::kLink, fs::read_symlink(path)};
  std::ifstream file;
  if (fs::is_regular_file(path)) file.open(path, std::ios::binary);
  if (!file.is_open())
    throw InputError({path.string()}, "this cannot be read as a file",
                     "Make it readable, or leave it out.");
  const bool is_program =
      (fs::status(path).permissions() & fs::perms::owner_exec) != fs::perms::none;
  return {is_program ? TreeFile::Kind::kProgram : TreeFile::Kind::kPlain,
          {std::istreambuf_iterator(file), {}}};
}

FileTree read_tree(const fs::path& folder) {
  FileTree tree;
  for (const fs::path& path : fs::recursive_directory_iterator(folder)) {
    if (!is_real_folder(path)) tree[path.lexically_relative(folder)] = read_tree_file(path);
  }
  return tree;
}

std::vector<std::string> files_of_ours(const fs::path& folder) {
  std::vector<std::string> paths;
  const fs::path list = folder / kListOfOurs;
  const std::string text = is_there(list) ? read_text_file(list, {list.string()}) : "";
  for (const std::string_view line : split(text, "\n")) {
    if (line != kListHeading && stays_inside(line)) paths.emplace_back(line);
  }
  return paths;
}

std::vector<TreeChange> changes_to(const fs::path& folder, const FileTree& wanted) {
  std::vector<TreeChange> changes;
  for (const std::string& path : files_of_ours(folder)) {
    if (!wanted.contains(path) && is_file_in(folder, path))
      changes.push_back({TreeChange::Kind::kRemoved, path});
  }
  for (const auto& entry : wanted) {
    if (!is_file_in(folder, entry.first)) {
      changes.push_back({TreeChange::Kind::kAdded, entry.first});
    } else if (read_tree_file(folder / entry.first) != entry.second) {
      changes.push_back({TreeChange::Kind::kChanged, entry.first});
    }
  }
  return changes;
}

void check_writable(const fs::path& folder, const FileTree& wanted) {
  if (fs::exists(folder) && !fs::is_directory(folder))
    throw InputError({folder.string()}, "this is no folder", "Name a folder, or a new one.");
  const std::vector<std::string> listed = files_of_ours(folder);
  const std::set<std::string> ours(listed.begin(), listed.end());
  const auto holds_others = [&](const fs::path& inner) {
    return std::ranges::any_of(read_tree(folder / inner), [&](const auto& file) {
      return !ours.contains(inner / file.first);
    });
  };
  for (const TreeChange& change : changes_to(folder, wanted)) {
    const std::string path = obstacle_to(folder, change.path).value_or(change.path);
    if (!is_there(folder / path) ||
        (is_real_folder(folder / path) ? !holds_others(path) : ours.contains(path)))
      continue;
    throw InputError({(folder / path).string()}, "this is in the way, and rocelab did not make it",
                     "Move it away, or choose another folder. Nothing was written.");
  }
}

void write_tree(const fs::path& folder, const FileTree& wanted) {
  check_writable(folder, wanted);
  const std::vector<TreeChange> changes = changes_to(folder, wanted);
  std::set<std::string> now;
  for (const auto& entry : wanted) now.insert(entry.first);
  // Were it to stop half way, all that it had made must still be known as its own.
  std::set<std::string> either = now;
  for (const TreeChange& change : changes) either.insert(change.path);
  fs::create_directories(folder);
  write_list(folder, either);
  for (const TreeChange& change : changes) {
    if (change.kind == TreeChange::Kind::kRemoved) {
      remove_with_empty_folders(folder, change.path);
    } else {
      write_tree_file(folder / change.path, wanted.at(change.path));
    }
  }
  write_list(folder, now);
}

std::string diff_of(const fs::path& folder, const FileTree& wanted) {
  const TempFolder scratch;
  std::string text;
  for (const TreeChange& change : changes_to(folder, wanted)) {
    const TreeFile old =
        change.kind == TreeChange::Kind::kAdded ? TreeFile() : read_tree_file(folder / change.path);
    const TreeFile fresh =
        change.kind == TreeChange::Kind::kRemoved ? TreeFile() : wanted.at(change.path);
    write_text_file(scratch.path() / "old", old.bytes);
    write_text_file(scratch.path() / "new", fresh.bytes);
    const std::optional<ProcessResult> result =
        run_process({"diff", "-u", "--label=a/" + change.path, "--label=b/" + change.path,
                     scratch.path() / "old", scratch.path() / "new"});
    text += result && !result->output.empty()
                ? result->output
                : fmt::format("{} differs in its kind or its mode, or is empty\n", change.path);
  }
  return text;
}

std::string describe(const std::vector<TreeChange>& changes) {
  constexpr std::array kVerbs{"added", "changed", "removed"};
  std::string text;
  for (const TreeChange& change : changes)
    text += fmt::format("  {:<8} {}\n", kVerbs.at(static_cast<size_t>(change.kind)), change.path);
  return text;
}

}  // namespace rocelab
