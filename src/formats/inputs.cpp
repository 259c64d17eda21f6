#include "formats/inputs.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"
#include "formats/section.h"

namespace rocelab {

std::filesystem::path path_of(const Value& value) {
  if (value.position.line == 0) return text_of(value);
  return std::filesystem::path(value.position.source).parent_path() / text_of(value);
}

TextFile Inputs::read(Value& value) {
  const std::filesystem::path path = path_of(value);
  TextFile file{path.string(), read_text_file(path, value.position)};
  const std::string name = path.filename().string();
  value.text = fmt::format("inputs/{}", name);
  for (int attempt = 2;; ++attempt) {
    const auto taken = std::ranges::find(copies_, value.text, &TextFile::path);
    if (taken == copies_.end()) break;
    if (taken->text == file.text) return file;
    value.text = fmt::format("inputs/{}-{}", attempt, name);
  }
  copies_.push_back({value.text, file.text});
  return file;
}

void Inputs::remark(Position position, std::string message) {
  remarks_.push_back({std::move(position), std::move(message)});
}

}  // namespace rocelab
