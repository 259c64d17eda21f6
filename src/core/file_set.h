// Files that are replaced together, so that a full disk leaves all the old ones as they were.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <map>
#include <string_view>

namespace rocelab {

class FileSet {
 public:
  FileSet() = default;
  FileSet(const FileSet&) = delete;
  FileSet& operator=(const FileSet&) = delete;
  // Removes what was not committed.
  ~FileSet();

  // Both write a draft beside the file, and throw an InputError if they cannot.
  void add(const std::filesystem::path& path, std::string_view text);
  // For text too long to hold.
  void add_stream(const std::filesystem::path& path,
                  const std::function<void(std::ostream&)>& write);
  void commit();

 private:
  std::map<std::filesystem::path, std::filesystem::path> drafts_;
};

}  // namespace rocelab
