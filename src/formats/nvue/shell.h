// What prompts, ssh commands, loops and error lines say about the commands of a terminal session.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rocelab {

using ShellWords = std::vector<std::string>;

// Empty if the prompt names none.
std::string host_in_prompt(std::string_view prompt);
// Without its domain. An address stays whole.
std::string short_hostname(std::string_view name);

struct SshCall {
  std::string host;
  std::string command;  // Empty for a login.
};
// The first word is "ssh".
SshCall ssh_call_of(const ShellWords& words);

// Whether the shell would make something else of the word.
bool needs_expanding(std::string_view word);

struct ShellLoop {
  std::string variable;
  ShellWords values;

  bool is_used_in(const ShellWords& words) const;
  ShellWords with_value(ShellWords words, const std::string& value) const;
};

// Whether this is how nv, ssh or the shell refuses a command.
bool is_error_line(std::string_view line);

}  // namespace rocelab
