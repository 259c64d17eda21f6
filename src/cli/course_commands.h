// `rocelab course`.
#pragma once

#include "cli/options.h"

namespace rocelab {

struct CourseOptions {
  std::string course;
  std::string folder;  // A participant's.
  std::string output;
  std::string message = "Update the course";
  std::vector<std::string> only;
  bool check = false;
  bool dry_run = false;
  bool push = false;
  bool prove = false;
  bool json = false;
};

void add_course_commands(CLI::App& app, CourseOptions& options, Action& action);

}  // namespace rocelab
