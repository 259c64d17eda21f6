// Reads a run's summary, and prints its row of the table.
#pragma once

#include <optional>
#include <string>

#include "measure.h"

namespace rocelab {

struct RunFigures {
  explicit RunFigures(const Measured& run);

  std::string digest;
  double hops = 0;
  double simulated_ns = 0;
  double skipped = 0;  // This and the errors are shares.
  bool may_approximate = false;
  // As the run reports them, if it measured them.
  std::optional<double> time_error;
  std::optional<double> completion_error;
};

void print_heading();
void print_row(const std::string& name, const Measured& run, double hops,
               const std::string& comparison);

// How a variant compares with its case, and what it skipped.
std::string beside(const Measured& base, const Measured& run);
// It is empty if the run skipped nothing, and was not asked to approximate.
std::string skipping_in_words(const RunFigures& run);
std::string error_in_words(std::optional<double> share);

}  // namespace rocelab
