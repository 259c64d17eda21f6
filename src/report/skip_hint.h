// Tells someone who waits for a long exact run of `skip: steady`. It goes by the wall clock, so
// what it says is for standard error, and never a finding.
#pragma once

#include <chrono>
#include <string>

#include "formats/scenario/file.h"

namespace rocelab {

class SkipHint {
 public:
  explicit SkipHint(const LoadedScenario& loaded);

  // `done` is the share of the run that took this long. The text is empty but for once at most.
  std::string at(double done, std::chrono::duration<double> elapsed);

 private:
  bool is_due_;
};

}  // namespace rocelab
