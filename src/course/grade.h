// Judges a folder by what it does in the model, exercise by exercise.
#pragma once

#include <functional>

#include "core/finding.h"
#include "course/course.h"

namespace rocelab {

struct Mark {
  enum class Outcome : uint8_t { kPassed, kFailed, kUnbuilt };

  std::string exercise;
  std::string title;
  std::string subject;  // "solution" or "scaffold", when the course itself is proved.
  Outcome outcome = Outcome::kPassed;
  std::string evidence{};
  std::string hint{};

  bool is_as_it_should_be() const {
    return outcome == (subject == "scaffold" ? Outcome::kFailed : Outcome::kPassed);
  }
};

class Interrupted : public std::exception {};

struct Grading {
  std::vector<std::string> only;  // Exercises. Empty is all.
  std::function<void(const Mark&)> on_mark;
};

// The folder is copied, and stays as it is. Both throw an InputError, or at Ctrl-C an Interrupted.
std::vector<Mark> grade(const Course& course, const std::filesystem::path& folder,
                        const Grading& grading);
// Every solution must pass, and every scaffold must build and fail.
std::vector<Mark> prove(const Course& course, const Grading& grading);

std::string mark_text(const Mark& mark);
std::string marks_json(const std::vector<Mark>& marks);

}  // namespace rocelab
