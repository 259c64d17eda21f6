#include "formats/nvue/shell.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/text.h"

namespace rocelab {
namespace {

std::string substituted(std::string_view word, const std::string& variable,
                        const std::string& value) {
  const std::string braced = "${" + variable + "}";
  const std::string bare = "$" + variable;
  const auto continues_name = [&](size_t at) {
    return at < word.size() &&
           (std::isalnum(static_cast<unsigned char>(word[at])) != 0 || word[at] == '_');
  };
  std::string result;
  while (!word.empty()) {
    const bool is_braced = word.starts_with(braced);
    if (is_braced || (word.starts_with(bare) && !continues_name(bare.size()))) {
      result += value;
      word.remove_prefix(is_braced ? braced.size() : bare.size());
    } else {
      result += word[0];
      word.remove_prefix(1);
    }
  }
  return result;
}

}  // namespace

std::string host_in_prompt(std::string_view prompt) {
  const size_t at = prompt.find('@');
  if (at == std::string_view::npos) return {};
  prompt.remove_prefix(at + 1);
  return short_hostname(prompt.substr(0, prompt.find_first_of(":$#~( ]")));
}

std::string short_hostname(std::string_view name) {
  const bool is_address = name.find_first_not_of("0123456789.") == std::string_view::npos;
  return std::string(is_address ? name : name.substr(0, name.find('.')));
}

SshCall ssh_call_of(const ShellWords& words) {
  constexpr std::string_view kOptionsWithValues = "BbcDEeFIiJLlmOoPpQRSWw";
  SshCall call;
  for (size_t at = 1; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (call.command.empty() && word.starts_with('-')) {
      if (word.find_first_of(kOptionsWithValues) == word.size() - 1) ++at;
    } else if (call.host.empty()) {
      const std::string host = word.substr(word.rfind('@') + 1);
      call.host = needs_expanding(host) ? host : short_hostname(host);
    } else {
      call.command += word + " ";
    }
  }
  return call;
}

bool needs_expanding(std::string_view word) {
  return word.find_first_of("$`{*") != std::string_view::npos;
}

bool ShellLoop::is_used_in(const ShellWords& words) const { return with_value(words, "") != words; }

ShellWords ShellLoop::with_value(ShellWords words, const std::string& value) const {
  for (std::string& word : words) word = substituted(word, variable, value);
  return words;
}

bool is_error_line(std::string_view line) {
  constexpr auto kOpenings = std::to_array<std::string_view>(
      {"error:", "error ", "invalid command", "ambiguous command", "incomplete command",
       "unknown command", "bash:", "-bash:", "ssh:"});
  const std::string lower = lower_case(trim(line));
  return std::ranges::any_of(kOpenings,
                             [&](std::string_view opening) { return lower.starts_with(opening); });
}

}  // namespace rocelab
