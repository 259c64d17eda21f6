// Means over seeds, with their 95% confidence intervals by Student's t.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "evaluate/job.h"

namespace rocelab {

struct Estimate {
  double mean = 0;
  std::optional<double> margin;  // Half the interval. One sample has none.

  bool may_be_zero() const { return !margin || std::abs(mean) <= *margin; }
};

// The runs of one setting, in order of seed.
using Runs = std::span<const RunRecord>;

// Each is empty if there is no sample.
std::optional<Estimate> estimate_of(const std::vector<double>& samples);
std::optional<Estimate> estimate_of(Runs runs, const std::string& metric);
// Seed by seed, since what a seed does to both is no difference between them.
std::optional<Estimate> difference_of(Runs runs, Runs reference, const std::string& metric);

std::optional<double> mean_of(Runs runs, const std::string& metric);
Json estimate_json(const std::optional<Estimate>& estimate);
// "91.8 Gb/s ± 0.3%".
std::string estimate_text(const std::string& metric, const std::optional<Estimate>& estimate);
// "+3.2% ± 0.4%", "the same", or "+0.1%, within the noise".
std::string difference_text(Runs runs, Runs reference, const std::string& metric);

}  // namespace rocelab
