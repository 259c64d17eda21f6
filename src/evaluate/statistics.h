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

// Each is empty unless every run has the figure: the mean of the survivors would flatter.
std::optional<Estimate> estimate_of(const std::vector<double>& samples);
std::optional<Estimate> estimate_of(Runs runs, const std::string& metric);
// Seed by seed, since what a seed does to both is no difference between them.
std::optional<Estimate> difference_of(Runs runs, Runs reference, const std::string& metric);

std::optional<double> mean_of(Runs runs, const std::string& metric);
// A bound below the mean. It is the mean itself, but for the slowdown of unfinished flows.
std::optional<double> least_mean_of(Runs runs, const std::string& metric);
// Whether the figure exists in any of them, or would have, had its flows finished.
bool is_about(Runs runs, const std::string& metric);
size_t runs_without(Runs runs, const std::string& metric);
// "no figure in 7 of 12 runs, as flows did not finish". Empty if they all have one.
std::string why_missing(Runs runs, const std::string& metric);

Json estimate_json(const std::optional<Estimate>& estimate);
// "91.8 Gb/s ± 0.3%".
std::string estimate_text(const std::string& metric, const std::optional<Estimate>& estimate);
// That, or "at least 3.2", "none in 7 of 12 runs" or "-".
std::string figure_text(Runs runs, const std::string& metric);
// "+3.2% ± 0.4%", "the same", or "+0.1%, within the noise". Between approximate runs it may also be
// "+0.1%, within the error" or "+3.2%, error unknown".
std::string difference_text(Runs runs, Runs reference, const std::string& metric);

}  // namespace rocelab
