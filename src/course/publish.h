// Commits what participants get to a git repository of its own, unless that would show an answer.
#pragma once

#include "core/finding.h"
#include "course/generate.h"

namespace rocelab {

struct PublishOptions {
  std::filesystem::path repository;
  std::string message = "Update the course";
  bool is_dry_run = false;
  bool pushes = false;
};

struct Published {
  std::vector<Finding> leaks;  // With any, nothing was done.
  std::string story;
};

// Throws an InputError.
Published publish(const Course& course, const PublishOptions& options);

}  // namespace rocelab
