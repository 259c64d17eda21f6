// What the errors of `skip: steady` leave of a study's differences.
#pragma once

#include "evaluate/statistics.h"

namespace rocelab {

// A summary from before runs could skip is exact.
bool is_approximate(const Metrics& metrics);

// How far skipping may have moved the mean of this figure, in its own unit. It is 0 for exact runs,
// and infinite for a figure whose error is not measured.
double skip_doubt_of(Runs runs, const std::string& metric);
// Whether some run is approximate, and the difference is no more than the two errors and the noise.
bool is_within_skip_error(Runs runs, Runs reference, const std::string& metric);

// A sentence with their number and their worst errors. Empty if all are exact.
std::string approximate_runs_in_words(Runs runs);
// For under a table of their figures. Empty if all are exact.
std::string approximate_runs_note(Runs runs);

}  // namespace rocelab
