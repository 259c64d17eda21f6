#include "core/file_set.h"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "core/error.h"

namespace rocelab {

FileSet::~FileSet() {
  std::error_code ignored;
  for (const auto& entry : drafts_) std::filesystem::remove(entry.second, ignored);
}

void FileSet::add(const std::filesystem::path& path, std::string_view text) {
  add_stream(path, [&](std::ostream& file) { file << text; });
}

void FileSet::add_stream(const std::filesystem::path& path,
                         const std::function<void(std::ostream&)>& write) {
  std::filesystem::path draft = path;
  // A device such as /dev/null must be written to, never replaced.
  if (!std::filesystem::is_other(path))
    draft = drafts_[path] = fmt::format("{}.{}.part", path.string(), gettid());
  std::ofstream file(draft, std::ios::binary);
  write(file);
  file.close();
  if (file) return;
  throw InputError({path.string()},
                   fmt::format("cannot write the file: {}", std::generic_category().message(errno)),
                   "Choose a folder that you can write to and that has room.");
}

void FileSet::commit() {
  for (const auto& [path, draft] : drafts_) std::filesystem::rename(draft, path);
  drafts_.clear();
}

}  // namespace rocelab
