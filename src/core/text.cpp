#include "core/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "core/file_set.h"

namespace rocelab {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

constexpr size_t kLongestFile = 1 << 30;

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

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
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

std::string without_colours(std::string text) {
  size_t kept = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\033' && text[at + 1] == '[') {
      at = std::min(text.find_first_not_of("0123456789;?", at + 2), text.size());
    } else {
      text[kept++] = text[at];
    }
  }
  text.resize(kept);
  return text;
}

std::string printable(std::string_view text) {
  std::string plain = without_colours(std::string(text));
  std::erase(plain, '\r');
  for (char& c : plain) c = c == '\t' ? ' ' : c >= ' ' && c <= '~' ? c : '?';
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
  const auto refuse_length = [&] {
    throw InputError({path.string()}, "the file is longer than 1 GiB",
                     "Check that it is the one that you meant.");
  };
  if (std::filesystem::is_regular_file(path) && std::filesystem::file_size(path) > kLongestFile)
    refuse_length();
  std::string text;
  // In pieces, since a device or a pipe may have no end.
  for (std::array<char, 65536> buffer; file.read(buffer.data(), buffer.size()).gcount() > 0;) {
    const std::string_view piece(buffer.data(), static_cast<size_t>(file.gcount()));
    if (piece.find('\0') != std::string_view::npos) {
      throw InputError({path.string(), 1}, "the file is UTF-16 or binary, not UTF-8 text",
                       "Save it as UTF-8.");
    }
    if (text.size() + piece.size() > kLongestFile) refuse_length();
    text += piece;
  }
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  unify_white_space(text);
  return text;
}

void write_text_file(const std::filesystem::path& path, std::string_view text) {
  FileSet files;
  files.add(path, text);
  files.commit();
}

}  // namespace rocelab
