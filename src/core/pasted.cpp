#include "core/pasted.h"

#include <algorithm>

#include "core/text.h"
#include "core/text_file.h"

namespace rocelab {
namespace {

std::string_view first_line(std::string_view text) {
  text = trim(text);
  return text.substr(0, text.find('\n'));
}

std::string_view last_line(std::string_view text) {
  text = trim(text);
  return text.substr(text.rfind('\n') + 1);
}

void erase_part(std::string& text, std::string_view part) {
  text.erase(static_cast<size_t>(part.data() - text.data()), part.size());
}

// "user@host#" alone may be a host of an inventory, with a comment.
size_t sure_prompt_length(std::string_view line) {
  const size_t length = prompt_length(line);
  return line.substr(0, length).find_first_of(":$]") == std::string_view::npos ? 0 : length;
}

}  // namespace

size_t prompt_length(std::string_view text) {
  if (text.starts_with("$ ") || text.starts_with("$\t")) return 1;
  std::string_view word = text.substr(0, text.find_first_of(" \t\n"));
  // Such as "[admin@leaf01 ~]$".
  if (word.starts_with('[')) word = text.substr(0, text.substr(0, text.find('\n')).find(']') + 2);
  const size_t sign = word.find_first_of("$#");
  if (sign == std::string_view::npos || sign == 0 || word.find_first_of("'\"") < sign) return 0;
  const bool ends_there = sign + 1 == word.size() || word.substr(sign + 1) == "nv";
  const bool has_user = word.find('@') < sign;
  return ends_there && (has_user || trim(text.substr(sign + 1, 8)).starts_with("nv ")) ? sign + 1
                                                                                       : 0;
}

std::string without_outer_prompts(std::string text) {
  const std::string_view last = last_line(text);
  if (!last.empty() && sure_prompt_length(last) == last.size()) erase_part(text, last);
  if (sure_prompt_length(first_line(text)) > 0) erase_part(text, first_line(text));
  return text;
}

std::string read_session_file(const std::filesystem::path& path, const Position& named_at) {
  std::string text = without_colours(read_text_file(path, named_at));
  if (first_line(text).starts_with("```") && last_line(text) == "```") {
    erase_part(text, last_line(text));
    if (!trim(text).empty()) erase_part(text, first_line(text));
  }
  return text;
}

std::string read_pasted_file(const std::filesystem::path& path, const Position& named_at) {
  return without_outer_prompts(read_session_file(path, named_at));
}

std::string_view after_comments(std::string_view text) {
  for (;;) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\n"), text.size()));
    const bool is_block = text.starts_with("/*");
    if (!is_block && !text.starts_with("//") && !text.starts_with('#')) return text;
    const size_t end = text.find(is_block ? "*/" : "\n");
    text.remove_prefix(end == std::string_view::npos ? text.size() : end + (is_block ? 2 : 1));
  }
}

}  // namespace rocelab
