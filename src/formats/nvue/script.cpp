#include "formats/nvue/script.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.h"

namespace rocelab {
namespace {

// What scripts have between their `nv` lines, and what `nv config` prints.
constexpr auto kHarmlessWords = std::to_array<std::string_view>(
    {"echo", "printf", "sleep", "exit", "export", "cd", "systemctl", "ssh", "applied",
     "applied_and_saved", "created", "saved", "verified", "detached", "ignore_fail"});

class Script {
 public:
  Script(std::string_view text, Position origin, Inputs& inputs)
      : rest_(text), position_(std::move(origin)), inputs_(inputs) {
    for (const std::string_view line : lines_of(text))
      has_prompts_ |= prompt_length(trim(line)) > 0;
  }

  std::vector<NvueEdit> edits() && {
    while (!rest_.empty()) read_command();
    return std::move(edits_);
  }

 private:
  void advance(size_t count) {
    count = std::min(count, rest_.size());
    if (position_.line > 0) {
      position_.line += static_cast<int>(std::ranges::count(rest_.substr(0, count), '\n'));
    }
    rest_.remove_prefix(count);
  }
  void skip_line() { advance(std::min(rest_.find('\n'), rest_.size()) + 1); }
  void skip_blanks() {
    advance(rest_.find_first_not_of(" \t"));
    if (!rest_.starts_with("\\\n")) return;
    advance(rest_.starts_with("\\\n> ") ? 4 : 2);  // With the shell's second prompt.
    skip_blanks();
  }
  std::string_view peek() const { return rest_.substr(0, rest_.find_first_of(" \t\n")); }

  void read_command() {
    skip_blanks();
    advance(prompt_length(rest_));
    skip_blanks();
    if (peek() == "sudo") advance(peek().size());
    skip_blanks();
    if (peek() != "nv") {
      skip_other_line();
      return;
    }
    const Position start = position_;
    NvueWords words;
    // Text copied from a page may have lost the line breaks before its prompts.
    while (!rest_.empty() && rest_.find_first_of("\n#;&|>") != 0 && prompt_length(rest_) == 0) {
      words.push_back(read_word());
      skip_blanks();
    }
    if (rest_.starts_with("&&") || rest_.starts_with(';')) {
      advance(rest_.find_first_not_of("&;"));
    } else if (prompt_length(rest_) == 0) {
      skip_line();
    }
    run(std::move(words), start);
  }

  // In a session, a line that is no `nv` command is output, or another command.
  void skip_other_line() {
    const std::string_view word = peek();
    const bool is_slip = word.starts_with("nvset") || lower_case(word) == "nv" ||
                         (word == "set" && !rest_.starts_with("set -"));
    const bool is_harmless = word.empty() || word[0] == '#' || word == "set" || has_prompts_ ||
                             std::ranges::count(kHarmlessWords, word) > 0;
    if (is_slip || !is_harmless) {
      throw InputError(
          position_,
          fmt::format("'{:.60}' is not an NVUE command", rest_.substr(0, rest_.find('\n'))),
          "Write commands like 'nv set qos roce', and put '#' before other lines. A "
          "startup.yaml begins with '- header:' or '- set:'.");
    }
    skip_line();
  }

  std::string read_word() {
    std::string word;
    while (!rest_.empty() &&
           std::string_view(" \t\n;&|").find(rest_[0]) == std::string_view::npos) {
      if (rest_.starts_with("\\\n")) {
        advance(2);
      } else if (rest_[0] == '\'' || rest_[0] == '"') {
        read_quoted(word);
      } else {
        if (rest_[0] == '\\' && rest_.size() > 1) advance(1);
        word += rest_[0];
        advance(1);
      }
    }
    return word;
  }

  void read_quoted(std::string& word) {
    const char quote = rest_[0];
    size_t end = 1;
    for (; end < rest_.size() && rest_[end] != quote; ++end) {
      if (quote == '"' && rest_.substr(end).starts_with("\\\"")) ++end;
      word += rest_[end];
    }
    if (end == rest_.size()) {
      throw InputError(position_, fmt::format("the {} that opens here is never closed", quote),
                       "Close it, or take it out.");
    }
    advance(end + 1);
  }

  void run(NvueWords words, const Position& at) {
    const std::vector<std::string> verbs{"set",  "unset",  "config",
                                         "show", "action", "list-commands"};
    words.resize(std::max<size_t>(words.size(), 2));
    const std::string verb = words[1];
    if (std::ranges::count(verbs, verb) == 0) {
      throw InputError(at, fmt::format("nv has no command '{}'", verb), suggest(verb, verbs));
    }
    words.erase(words.begin(), words.begin() + 2);
    if (verb == "set" || verb == "unset") {
      edits_.push_back({verb == "unset", std::move(words), at});
    } else if (verb == "config" && !words.empty()) {
      if (words[0] == "apply") applied_ = edits_.size();
      if (words[0] == "detach") edits_.resize(applied_);
      if (words[0] == "patch" || words[0] == "replace") {
        inputs_.remark(at,
                       "The file that this command names is not read. Give it as a config too.");
      }
    }
  }

  std::string_view rest_;
  Position position_;
  Inputs& inputs_;
  bool has_prompts_ = false;
  std::vector<NvueEdit> edits_;
  size_t applied_ = 0;
};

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

std::vector<NvueEdit> read_nvue_script(std::string_view text, const Position& origin,
                                       Inputs& inputs) {
  return Script(text, origin, inputs).edits();
}

}  // namespace rocelab
