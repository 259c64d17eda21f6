// One scenario, with every packet and with skipping.
#pragma once

#include <cmath>

#include "support/trial.h"

namespace rocelab {

struct SkipTrial {
  SkipTrial(const std::string& yaml, const std::string& skip, const Assignments& assignments = {})
      : every(yaml + "\nskip: none", assignments), skipped(yaml + "\nskip: " + skip, assignments) {}

  const Skipping& skipping() const { return skipped.results().skipping; }
  double share() const {
    return static_cast<double>(skipping().exact_hops + skipping().approximate_hops) /
           static_cast<double>(skipped.totals().packet_hops);
  }
  double true_error() const {
    return std::abs(ratio(skipped.results().end.since_zero(), every.results().end.since_zero()) -
                    1);
  }
  bool has_one_digest() const { return skipped.results().digest == every.results().digest; }

  Trial every;
  Trial skipped;
};

}  // namespace rocelab
