// Looks for a course's answers in text that participants would see.
#pragma once

#include <optional>
#include <set>

#include "course/generate.h"

namespace rocelab {

class LeakFinder {
 public:
  explicit LeakFinder(const Generated& course);

  // What it holds, as a clause such as "the answer of a.c:12"; or nothing.
  std::optional<std::string> search(std::string_view bytes) const;

 private:
  // All without their white space, since layout hides nothing.
  struct Fingerprint {
    Position position;
    std::string whole;
    std::set<std::string> telling_lines;
  };

  std::vector<Fingerprint> fingerprints_;
};

}  // namespace rocelab
