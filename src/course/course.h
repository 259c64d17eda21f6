// A course's folder, and what its course.yaml says, if it has one.
#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "evaluate/requirement.h"

namespace rocelab {

constexpr std::string_view kCourseFile = "course.yaml";

struct Exercise {
  struct Check {
    Requirement requirement;
    std::string hint;
  };

  std::string name;
  std::string title;
  std::string hint;  // For a failure that no check explains.
  // Lines for bash. With a lab, both run on its `node`.
  std::string build;
  std::string run;
  std::filesystem::path lab;
  std::string node;
  Duration time_limit;
  std::vector<Check> checks;
};

struct Course {
  struct Renaming {
    std::string from;
    std::string to;
  };

  std::filesystem::path folder;  // As it was typed.
  std::string title;
  std::vector<Renaming> renamings;
  std::vector<std::string> left_out;  // Patterns.
  std::vector<Exercise> exercises;
  std::string slides;
};

// Throws an InputError.
Course read_course(const std::filesystem::path& folder);

}  // namespace rocelab
