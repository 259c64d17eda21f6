#include "formats/inputs.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/pasted.h"
#include "core/text.h"
#include "formats/section.h"

namespace rocelab {

std::filesystem::path path_of(const Value& value) {
  if (value.position.line == 0) return text_of(value);
  return std::filesystem::path(value.position.source).parent_path() / text_of(value);
}

Position position_in(const TextFile& file, size_t offset) {
  const std::string_view before =
      std::string_view(file.text).substr(0, offset <= file.text.size() ? offset : 0);
  return {file.path, 1 + static_cast<int>(std::ranges::count(before, '\n'))};
}

TextFile Inputs::read(Value& value) {
  TextFile file = read_session(value);
  file.text = without_outer_prompts(std::move(file.text));
  return file;
}

TextFile Inputs::read_session(Value& value) {
  const std::filesystem::path path = path_of(value);
  TextFile file{path.string(), read_session_file(path, value.position)};
  const std::string name = path.filename().string();
  value.text = fmt::format("inputs/{}", name);
  for (int attempt = 2;; ++attempt) {
    const auto [taken, is_new] = copy_at_path_.try_emplace(value.text, copies_.size());
    if (is_new) break;
    if (copies_[taken->second].text == file.text) return file;
    value.text = fmt::format("inputs/{}-{}", attempt, name);
  }
  copies_.push_back({value.text, file.text});
  return file;
}

void Inputs::remark(Position position, std::string message) {
  const auto same = std::ranges::find(remarks_, message, &Remark::message);
  if (same == remarks_.end()) {
    remarks_.push_back({std::move(position), std::move(message)});
  } else if (to_string(position) != to_string(same->position)) {
    same->other_places.insert(to_string(position));
  }
}

std::vector<Finding> Inputs::remarks_as_findings() const {
  std::vector<Finding> findings;
  for (const auto& [position, message, others] : remarks_) {
    findings.push_back({"input-ignored", Severity::kWarning, to_string(position), message});
    if (!others.empty())
      findings.back().message +=
          fmt::format(" It is the same in {}.", count_of(std::ssize(others), "other place"));
  }
  return findings;
}

}  // namespace rocelab
