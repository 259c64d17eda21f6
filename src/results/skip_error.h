// How wrong skipping may have made a run's times.
#pragma once

#include <cmath>
#include <limits>

#include "results/skipping.h"

namespace rocelab {

// Both are shares, and infinite where nothing measured them.
struct SkipError {
  static constexpr double kUnmeasured = std::numeric_limits<double>::infinity();

  double time = 0;
  double completion = 0;

  bool is_measured() const { return time != kUnmeasured && completion != kUnmeasured; }
};

inline SkipError skip_error_of(const Skipping& skipping) {
  if (!skipping.is_approximate()) return {};
  // An error of zero needs a sample as its evidence.
  if (skipping.samples == 0 && skipping.time_error == 0 && skipping.completion_error == 0)
    return {SkipError::kUnmeasured, SkipError::kUnmeasured};
  return {std::abs(skipping.time_error), std::abs(skipping.completion_error)};
}

}  // namespace rocelab
