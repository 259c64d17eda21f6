#include "course/stage.h"

#include <fmt/format.h>

#include "core/text.h"
#include "core/text_file.h"

namespace rocelab {

Stage::Stage(const Course& course, const FileTree& scaffold)
    : course_(course), scaffold_(scaffold) {
  write_tree(files(), scaffold);
  for (const EmbeddedFile& style : handout_styles())
    write_text_file(aside(std::string(style.name)), style.text);
}

std::vector<std::string> Stage::with_extension(std::string_view extension) const {
  std::vector<std::string> names;
  for (const auto& entry : scaffold_) {
    if (entry.first.ends_with(extension) && !entry.first.starts_with('.'))
      names.push_back(entry.first);
  }
  return names;
}

std::vector<std::string> Stage::guides() const {
  std::vector<std::string> names = with_extension(".md");
  std::erase(names, course_.slides);
  return names;
}

std::optional<ProcessResult> Stage::run(const std::string& file,
                                        const std::vector<std::string>& command) {
  constexpr size_t kLongestExcerpt = 600;
  std::vector<std::string> words{"env", "-C", (files() / file).parent_path()};
  words.insert(words.end(), command.begin(), command.end());
  // Without these, TeX folds its log, and each PDF has a new date.
  ProcessResult result = run_process(words, {"max_print_line=10000", "SOURCE_DATE_EPOCH=0"})
                             .value_or(ProcessResult{127, {}, {}, 0, {}});
  if (result.status == 0) return result;
  const size_t tex_error = result.output.find("\n! ");
  const std::string why =
      tex_error != std::string::npos ? result.output.substr(tex_error) : result.errors;
  findings_.push_back(
      {"handout-failed", Severity::kError, file,
       fmt::format("{} failed: {}", command[0], trim(why).substr(0, kLongestExcerpt))});
  return std::nullopt;
}

void Stage::flaw(std::string code, std::string where, std::string message) {
  const auto is_same = [&](const Finding& other) {
    return other.where == where && other.message == message;
  };
  if (std::ranges::none_of(findings_, is_same))
    findings_.push_back(
        {std::move(code), Severity::kWarning, std::move(where), std::move(message)});
}

}  // namespace rocelab
