#include "core/text.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>

namespace rocelab {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::string last_system_error() { return std::generic_category().message(errno); }

void unify_white_space(std::string& text) {
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  size_t kept = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && i + 1 < text.size() && text[i + 1] == '\n') continue;
    if (std::string_view(text).substr(i).starts_with(kNoBreakSpace)) text[++i] = ' ';
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  size_t begin = text.find_first_not_of(separators);
  while (begin != std::string_view::npos) {
    const size_t end = text.find_first_of(separators, begin);
    pieces.push_back(text.substr(begin, end - begin));
    begin = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

Numbered split_number(std::string_view name) {
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  return {name.substr(0, digits), name.substr(digits)};
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("-_.,:/=+%").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string quoted = "'";
  for (const char c : text)
    quoted += c == '\'' ? std::string_view(R"('"'"')") : std::string_view(&c, 1);
  return quoted + "'";
}

std::string printable(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("\033[")) {
      at = std::min(text.find_first_not_of("0123456789;?", at + 2), text.size());
    } else if (text[at] == '\t') {
      plain += ' ';
    } else if (text[at] != '\r') {
      plain += text[at] >= ' ' && text[at] <= '~' ? text[at] : '?';
    }
  }
  return plain;
}

std::string file_name_for(std::string_view name) {
  std::string plain;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    plain += std::isalnum(byte) != 0 || c == '-' || c == '_' ? std::string(1, c)
                                                             : fmt::format("%{:02x}", byte);
  }
  return plain;
}

std::string count_of(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string read_text_file(const std::filesystem::path& path, const Position& named_at) {
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    throw InputError(named_at,
                     fmt::format("cannot read {}: {}", path.string(), last_system_error()),
                     "Check the path. One written in a file starts from that file's folder.");
  }
  if (std::filesystem::is_directory(path)) {
    throw InputError(named_at, fmt::format("{} is a folder", path.string()), "Name a file in it.");
  }
  std::ostringstream content;
  content << file.rdbuf();
  std::string text = std::move(content).str();
  if (text.find('\0') != std::string::npos) {
    throw InputError({path.string(), 1}, "the file is UTF-16 or binary, not UTF-8 text",
                     "Save it as UTF-8.");
  }
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  unify_white_space(text);
  return text;
}

void write_text_file(const std::filesystem::path& path, std::string_view text) {
  stream_text_file(path, [&](std::ostream& file) { file << text; });
}

void stream_text_file(const std::filesystem::path& path,
                      const std::function<void(std::ostream&)>& write) {
  // A device such as /dev/null must be written to, never replaced.
  const bool in_place = std::filesystem::is_other(path);
  const std::filesystem::path draft =
      in_place ? path.string() : fmt::format("{}.{}.part", path.string(), gettid());
  std::ofstream file(draft, std::ios::binary);
  write(file);
  file.close();
  if (!file) {
    const std::string reason = last_system_error();
    std::error_code ignored;
    if (!in_place) std::filesystem::remove(draft, ignored);
    throw InputError({path.string()}, fmt::format("cannot write the file: {}", reason),
                     "Choose a folder that you can write to and that has room.");
  }
  if (!in_place) std::filesystem::rename(draft, path);
}

}  // namespace rocelab
