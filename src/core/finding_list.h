// Gathers findings, and keeps a fault that is everywhere from burying the rest.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/finding.h"

namespace rocelab {

class FindingList {
 public:
  void add(Finding finding);
  bool has_error(const std::string& code) const {
    return tallies_.contains({code, Severity::kError});
  }
  // Errors first. The last of a code that had too many says how many more there were.
  std::vector<Finding> take();

 private:
  struct Tally {
    int64_t count = 0;
    size_t last_kept = 0;
  };

  std::vector<Finding> findings_;
  std::map<std::pair<std::string, Severity>, Tally> tallies_;
};

// "h1", "h1 and h2", or "h1, h2, h3 and 5 others".
std::string some_of(const std::vector<std::string>& names, size_t most_listed = 3);

}  // namespace rocelab
