#include "fleet/inventory.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/pasted.h"
#include "core/text.h"

namespace rocelab {
namespace {

std::string checked_word(std::string_view word, std::string_view what, const Position& at) {
  constexpr size_t kLongestName = 200;
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
  };
  const auto may_follow = [&](char c) { return is_plain(c) || c == '-' || c == '.' || c == ':'; };
  if (!word.empty() && word.size() <= kLongestName &&
      (is_plain(word[0]) || word.starts_with("::")) && std::ranges::all_of(word, may_follow))
    return std::string(word);
  throw InputError(
      at, fmt::format("'{}' cannot be a {}", printable(word.substr(0, kLongestName)), what),
      "Write 'name [user] [# comment]', with letters, digits, dots and dashes. Ports and options "
      "belong in ssh's own configuration.");
}

}  // namespace

std::vector<FleetHost> read_inventory(const std::filesystem::path& file) {
  const std::string text = read_pasted_file(file, {"--inventory"});
  std::vector<FleetHost> hosts;
  Position at{file.string(), 0};
  for (const std::string_view line : lines_of(text)) {
    ++at.line;
    const size_t hash = std::min(line.find('#'), line.size());
    std::vector<std::string_view> words = split(line.substr(0, hash), " \t");
    if (words.empty()) continue;
    if (const size_t sign = words[0].find('@'); sign != std::string_view::npos && words.size() == 1)
      words = {words[0].substr(sign + 1), words[0].substr(0, sign)};
    if (words.size() > 2)
      throw InputError(at, "this line has more than a name and a user",
                       "Put '#' before a comment. No password is ever read.");
    const FleetHost host{checked_word(words[0], "host's name", at),
                         words.size() == 2 ? checked_word(words[1], "user", at) : ""};
    if (std::ranges::count(hosts, host.name, &FleetHost::name) > 0)
      throw InputError(at, fmt::format("{} is listed twice", host.name),
                       "Remove one of the lines.");
    hosts.push_back(host);
  }
  if (hosts.empty())
    throw InputError({file.string()}, "the inventory lists no host",
                     "Write one on each line: 'name [user] [# comment]'.");
  return hosts;
}

std::vector<FleetHost> hosts_among(std::vector<FleetHost> inventory,
                                   const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (std::ranges::count(inventory, name, &FleetHost::name) == 0)
      throw InputError({printable(name)}, "the fleet has no such host",
                       suggest(name, names_of(inventory)));
  }
  std::erase_if(inventory, [&](const FleetHost& host) {
    return !names.empty() && std::ranges::count(names, host.name) == 0;
  });
  return inventory;
}

}  // namespace rocelab
