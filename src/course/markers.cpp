#include "course/markers.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/text.h"

namespace rocelab {
namespace {

using namespace std::string_view_literals;

struct CommentForm {
  std::string_view opens;
  std::string_view closes{};
};

constexpr auto kCommentForms = std::to_array<CommentForm>({{"//"},
                                                           {"/*", "*/"},
                                                           {"#"},
                                                           {"<!--", "-->"},
                                                           {"--"},
                                                           {";"},
                                                           {"%"},
                                                           {"!"},
                                                           {"(*", "*)"},
                                                           {"{-", "-}"},
                                                           {"{#", "#}"},
                                                           {"REM "}});

struct Marker {
  enum class Kind : uint8_t { kBegin, kEnd, kStandIn };

  Kind kind;
  std::string_view indent;
  std::string_view lead;  // From the comment's start to the marker's.
  std::string_view text;  // What follows the marker.
  std::string_view closes;
};

constexpr std::array kMarkerWords{"BEGIN"sv, "END"sv, "STAND-IN"sv};

// Takes the word, and the blanks before it, if no letter follows.
bool take_word(std::string_view& text, std::string_view word) {
  const size_t start = std::min(text.find_first_not_of(" \t"), text.size());
  if (!text.substr(start).starts_with(word)) return false;
  const std::string_view rest = text.substr(start + word.size());
  if (!rest.empty() && (std::isalnum(static_cast<unsigned char>(rest[0])) != 0 || rest[0] == '_'))
    return false;
  text = rest;
  return true;
}

bool looks_like_a_marker(std::string_view comment) {
  const std::string plain = lower_case(comment.substr(0, 40));
  const std::vector<std::string_view> words = split(plain, " \t_-:*/>\xc2\xa0");
  const auto is_an_edge = [](std::string_view word) {
    return word == "begin" || word == "end" || word == "stand" || word == "standin";
  };
  return words.size() >= 2 && ((words[0] == "solution" && is_an_edge(words[1])) ||
                               (words[1] == "solution" && is_an_edge(words[0])));
}

// One that is quoted is only being spoken of.
bool hides_a_marker(std::string_view line) {
  const size_t at = std::min(line.find("SOLUTION BEGIN"), line.find("SOLUTION END"));
  if (at == std::string_view::npos) return false;
  const std::string_view before = trim(line.substr(0, at));
  return std::ranges::any_of(kCommentForms, [&](const CommentForm& form) {
    if (!before.ends_with(form.opens)) return false;
    const std::string_view code = before.substr(0, before.size() - form.opens.size());
    return std::ranges::all_of(
        "`\"'"sv, [&](char quote) { return std::ranges::count(code, quote) % 2 == 0; });
  });
}

std::optional<Marker> marker_in(std::string_view line, const Position& at) {
  const size_t start = std::min(line.find_first_not_of(" \t"), line.size());
  const std::string_view comment = line.substr(start);
  const auto* const form = std::ranges::find_if(
      kCommentForms, [&](const CommentForm& one) { return comment.starts_with(one.opens); });
  if (form != kCommentForms.end()) {
    // "///" and "##" are comments too.
    const size_t words = std::min(
        comment.find_first_not_of(std::string{' ', '\t', form->opens.back()}, form->opens.size()),
        comment.size());
    std::string_view rest = comment.substr(words);
    const bool is_solution = take_word(rest, "SOLUTION");
    for (size_t kind = 0; is_solution && kind < kMarkerWords.size(); ++kind) {
      if (!take_word(rest, kMarkerWords[kind])) continue;
      rest = rest.substr(0, rest.find_last_not_of(" \t") + 1);
      if (!rest.ends_with(form->closes))
        throw InputError(at, "a marker's comment must end on its own line",
                         fmt::format("Close it with '{}'.", form->closes));
      rest.remove_suffix(form->closes.size());
      return Marker{static_cast<Marker::Kind>(kind), line.substr(0, start),
                    comment.substr(0, words), rest, form->closes};
    }
    if (looks_like_a_marker(comment.substr(words)))
      throw InputError(at, "this looks like a marker, but is none",
                       "Write SOLUTION BEGIN, SOLUTION STAND-IN or SOLUTION END.");
  }
  if (hides_a_marker(line))
    throw InputError(at, "a marker shares its line with something else",
                     "Give it a line of its own.");
  return std::nullopt;
}

std::string todo_for(const Marker& marker) {
  std::string_view hint = trim(marker.text);
  if (hint.starts_with(':')) hint = trim(hint.substr(1));
  return fmt::format("{}{}TODO{}{}{}{}", marker.indent, marker.lead, hint.empty() ? "" : ": ", hint,
                     marker.closes.empty() ? "" : " ", marker.closes);
}

// Blanks after the first are the code's own indentation.
std::string stand_in_for(const Marker& marker) {
  std::string_view code = marker.text.substr(0, marker.text.find_last_not_of(" \t") + 1);
  if (code.starts_with(':')) code.remove_prefix(1);
  if (code.starts_with(' ')) code.remove_prefix(1);
  return fmt::format("{}{}", marker.indent, code);
}

}  // namespace

Hollowed hollow_out(std::string_view bytes, const std::string& file) {
  if (bytes.find('\0') != std::string_view::npos) {
    if (bytes.find("S\0O\0L\0U\0T\0I\0O\0N\0 \0B"sv) == std::string_view::npos)
      return {std::string(bytes), {}};
    throw InputError({file}, "it has markers, but is in UTF-16", "Save it as UTF-8.");
  }
  Hollowed result;
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (bytes.starts_with(kByteOrderMark)) result.scaffold = kByteOrderMark;
  bytes.remove_prefix(result.scaffold.size());
  bool is_inside = false;
  for (Position at{file, 1}; !bytes.empty(); ++at.line) {
    const std::string_view line = bytes.substr(0, bytes.find_first_of("\r\n"));
    const std::string_view ending =
        bytes.substr(line.size(), bytes.substr(line.size()).starts_with("\r\n") ? 2 : 1);
    bytes.remove_prefix(line.size() + ending.size());
    const std::optional<Marker> marker = marker_in(line, at);
    if (!marker) {
      (is_inside ? result.answers.back().text : result.scaffold).append(line).append(ending);
    } else if (marker->kind == Marker::Kind::kBegin) {
      if (std::exchange(is_inside, true)) {
        throw InputError(at,
                         fmt::format("a region begins inside the one from line {}",
                                     result.answers.back().position.line),
                         "End that one first, with SOLUTION END.");
      }
      result.answers.push_back({at, {}});
      result.scaffold.append(todo_for(*marker)).append(ending);
    } else if (!is_inside) {
      throw InputError(at, "this marker is in no region",
                       "Add SOLUTION BEGIN above it, or remove it.");
    } else if (marker->kind == Marker::Kind::kStandIn) {
      result.scaffold.append(stand_in_for(*marker)).append(ending);
    } else {
      is_inside = false;
    }
  }
  if (is_inside)
    throw InputError(result.answers.back().position, "this region never ends",
                     "Add SOLUTION END after its answer.");
  return result;
}

}  // namespace rocelab
