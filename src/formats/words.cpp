#include "formats/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace rocelab {

Words::Words(const TextFile& file, std::string_view separators)
    : file_(file), separators_(separators), rest_(file.text) {
  skip_space();
}

std::string_view Words::peek() const {
  const auto* const end = std::ranges::find_if(rest_, [&](char c) { return is_space(c); });
  return {rest_.begin(), end};
}

Value Words::take(std::string_view what) {
  if (at_end()) {
    throw InputError(position(), fmt::format("the file ends where '{}' should come", what),
                     "Add what is missing, or lower the count that announces it.");
  }
  Value word = Value::of(std::string(peek()), position());
  word.key = what;
  rest_.remove_prefix(word.text.size());
  last_line_ = line_;
  skip_space();
  return word;
}

bool Words::is_space(char c) const {
  return std::isspace(static_cast<unsigned char>(c)) != 0 ||
         separators_.find(c) != std::string_view::npos;
}

void Words::skip_space() {
  bool in_comment = false;
  for (; !rest_.empty(); rest_.remove_prefix(1)) {
    const char c = rest_.front();
    line_ += c == '\n' ? 1 : 0;
    in_comment = c != '\n' && (in_comment || c == '#');
    if (!in_comment && !is_space(c)) return;
  }
}

}  // namespace rocelab
