#include "cli/completion.h"

#include "cli/manual.h"
#include "core/text.h"
#include "fleet/verbs.h"
#include "install/examples.h"
#include "scenario/controller_choice.h"

namespace rocelab {
namespace {

std::vector<std::string> candidates(const CLI::App& command, std::string_view before,
                                    std::string_view typed) {
  if (before == "--cc") return controller_names();
  std::vector<std::string> words;
  if (typed.starts_with('-')) {
    for (const CLI::Option* const option : command.get_options()) {
      for (const std::string& name : option->get_lnames()) words.push_back("--" + name);
    }
  } else if (before == "examples") {
    words = example_names();
  } else if (before == "info" && !typed.empty()) {
    words = controller_names();
  } else if (before == "fleet") {
    words = names_of(fleet_verbs());
    words.insert(words.end(), {"run", "script"});
  } else {
    for (const CLI::App* const next : listed_commands(command)) words.push_back(next->get_name());
  }
  return words;
}

}  // namespace

std::string completions(const CLI::App& app, const std::string& line) {
  std::vector<std::string_view> words = split(line, " \t");
  if (line.ends_with(' ')) words.emplace_back();
  if (words.size() < 2) return {};
  const std::string_view typed = words.back();
  words.pop_back();
  const CLI::App* command = &app;
  for (const std::string_view word : words) {
    if (word == "--") return {};
    for (const CLI::App* const next : listed_commands(*command)) {
      if (next->get_name() == word) command = next;
    }
  }
  std::string lines;
  for (const std::string& word : candidates(*command, words.back(), typed)) {
    if (word.starts_with(typed)) lines += word + "\n";
  }
  return lines;
}

}  // namespace rocelab
