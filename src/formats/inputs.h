// The files that a scenario names, and the remarks that reading it gives rise to.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "formats/value.h"

namespace rocelab {

struct TextFile {
  std::string path;
  std::string text;
};

// Something in the input that has no effect on the run.
struct Remark {
  Position position;
  std::string message;
};

// A path in a file starts from that file's folder; one in a flag, from the working directory.
std::filesystem::path path_of(const Value& value);

class Inputs {
 public:
  // Reads the file that `value` names, and points `value` at the copy that goes with the results.
  TextFile read(Value& value);
  void remark(Position position, std::string message);

  // Their paths are relative to the results folder.
  const std::vector<TextFile>& copies() const { return copies_; }
  const std::vector<Remark>& remarks() const { return remarks_; }

 private:
  std::vector<TextFile> copies_;
  std::vector<Remark> remarks_;
};

}  // namespace rocelab
