#include "course/leaks.h"

#include "core/text.h"

namespace rocelab {
namespace {

// Less than the first turns up by chance. Less than the second may, but only beside its like.
constexpr size_t kShortestAnswer = 6;
constexpr size_t kSurelyNoChance = 24;
constexpr size_t kShortestTellingLine = 12;

std::string squeezed(std::string_view text) {
  std::string letters;
  std::ranges::copy_if(text, std::back_inserter(letters), [](char c) {
    return std::isspace(static_cast<unsigned char>(c)) == 0 && c != '\0';
  });
  return letters;
}

bool is_comment(std::string_view line) {
  return line.starts_with("//") || line.starts_with("/*") || line.starts_with("# ");
}

bool has_a_region(std::string_view bytes) {
  try {
    return bytes.find("SOLUTION") != std::string_view::npos &&
           !hollow_out(bytes, {}).answers.empty();
  } catch (const InputError&) {
    return bytes.find("SOLUTION BEGIN") != std::string_view::npos;
  }
}

}  // namespace

LeakFinder::LeakFinder(const Generated& course) {
  for (const Generated::Source& source : course.answers) {
    const std::string beside =
        source.path.empty() ? "" : squeezed(course.scaffold.at(source.path).bytes);
    Fingerprint print{source.answer.position, {}, {}};
    for (const std::string_view line : split(source.answer.text, "\r\n")) {
      if (is_comment(trim(line))) continue;
      const std::string letters = squeezed(line);
      print.whole += letters;
      if (letters.size() >= kShortestTellingLine && beside.find(letters) == std::string::npos)
        print.telling_lines.insert(letters);
    }
    if (print.whole.empty()) print.whole = squeezed(source.answer.text);
    if (print.whole.size() >= kSurelyNoChance ||
        (print.whole.size() >= kShortestAnswer && beside.find(print.whole) == std::string::npos))
      fingerprints_.push_back(std::move(print));
  }
}

std::optional<std::string> LeakFinder::search(std::string_view bytes) const {
  const std::string text = squeezed(bytes);
  for (const Fingerprint& print : fingerprints_) {
    if (text.find(print.whole) != std::string::npos)
      return "the answer of " + to_string(print.position);
    const auto found = std::ranges::count_if(print.telling_lines, [&](const std::string& line) {
      return text.find(line) != std::string::npos;
    });
    if (found >= 2 && 2 * found >= std::ssize(print.telling_lines))
      return "much of the answer of " + to_string(print.position);
  }
  if (has_a_region(bytes)) return "a region that is marked as a solution";
  return std::nullopt;
}

}  // namespace rocelab
