#include "lab/options.h"

#include <getopt.h>

#include "core/unit_text.h"

namespace rocelab {
namespace {

constexpr int kFirstLongCode = 256;

std::string spelling_of(const Flag& flag) {
  return flag.letter == 0 ? fmt::format("--{}", flag.name)
                          : fmt::format("-{}, --{}", flag.letter, flag.name);
}

}  // namespace

Options::Options(std::string tool, const Words& arguments, std::span<const Flag> flags, int status)
    : tool_(std::move(tool)), flags_(flags), status_(status) {
  std::string letters = "-:";
  std::vector<option> names;
  for (const Flag& flag : flags) {
    const bool has_value = flag.takes == kValued;
    if (flag.letter != 0) letters += fmt::format("{}{}", flag.letter, has_value ? ":" : "");
    names.push_back({flag.name, has_value ? required_argument : no_argument, nullptr,
                     kFirstLongCode + static_cast<int>(names.size())});
  }
  names.push_back({});
  Words words = arguments;
  std::vector<char*> pointers{tool_.data()};
  for (std::string& word : words) pointers.push_back(word.data());
  const auto count = static_cast<int>(pointers.size());
  pointers.push_back(nullptr);

  optind = 0;
  for (int code = 0; (code = getopt_long(count, pointers.data(), letters.c_str(), names.data(),
                                         nullptr)) != -1;) {
    const std::string_view last = pointers[static_cast<size_t>(optind - 1)];
    if (code == 1) {
      operands_.emplace_back(optarg);
      continue;
    }
    if (code == ':') refuse(fmt::format("option '{}' requires an argument", last));
    if (code == '?' && optopt > 0 && optopt < kFirstLongCode)
      refuse(fmt::format("invalid option -- '{}'", static_cast<char>(optopt)));
    if (code == '?') refuse(fmt::format("unrecognized option '{}'", last));
    const Flag& flag = code >= kFirstLongCode ? flags[static_cast<size_t>(code - kFirstLongCode)]
                                              : *std::ranges::find(flags, code, &Flag::letter);
    if (flag.help == nullptr) throw not_modelled(tool_, spelling_of(flag), status_);
    given_.emplace_back(&flag, optarg == nullptr ? "" : optarg);
  }
  operands_.insert(operands_.end(), words.begin() + (optind - 1), words.end());
}

const std::string* Options::find(std::string_view name) const {
  const std::string* last = nullptr;
  for (const auto& [flag, value] : given_) {
    if (flag->name == name) last = &value;
  }
  return last;
}

std::string Options::text(std::string_view name, const std::string& otherwise) const {
  return has(name) ? *find(name) : otherwise;
}

std::optional<int64_t> Options::integer(std::string_view name, int64_t least, int64_t most) const {
  if (!has(name)) return std::nullopt;
  const std::optional<int64_t> value = whole_number(text(name));
  if (value >= least && value <= most) return value;
  refuse(fmt::format("{} should be between {} and {}, not '{}'", name, least, most, text(name)));
}

std::optional<double> Options::number(std::string_view name, double least, double most) const {
  if (!has(name)) return std::nullopt;
  const std::optional<double> value = plain_number(text(name));
  if (value >= least && value <= most) return value;
  refuse(fmt::format("{} should be between {} and {}, not '{}'", name, least, most, text(name)));
}

std::optional<Duration> Options::seconds(std::string_view name) const {
  const std::optional<double> value = number(name, 0, kLongestRun.seconds());
  return value ? std::optional((1_s).scaled(*value)) : std::nullopt;
}

std::string Options::help() const {
  std::string text;
  for (const Flag& flag : flags_) {
    if (flag.help == nullptr) continue;
    text += fmt::format("  {:<32} {}\n",
                        fmt::format("{}{}{}", flag.letter == 0 ? "    " : "", spelling_of(flag),
                                    flag.takes == kValued ? "=<value>" : ""),
                        flag.help);
  }
  return text;
}

void Options::refuse(std::string_view why) const {
  throw ToolError(fmt::format("{}: {}", tool_, why), status_);
}

}  // namespace rocelab
