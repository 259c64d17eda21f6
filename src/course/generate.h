// What participants get, and the same with its answers, from a course's solutions.
#pragma once

#include "course/course.h"
#include "course/file_tree.h"
#include "course/markers.h"

namespace rocelab {

struct Generated {
  struct Source {
    std::string path;  // Of its scaffold.
    Region answer;
  };

  FileTree scaffold;
  FileTree solution;
  std::vector<Source> answers;  // Also of files that are left out.
};

// Throws an InputError.
Generated generate(const Course& course);
// Throws an InputError if any of the tree, written to `output`, would land inside the course.
void check_apart(const Course& course, const std::filesystem::path& output, const FileTree& tree);

}  // namespace rocelab
