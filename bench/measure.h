// Times whole processes.
#pragma once

#include <chrono>

#include "core/process.h"

namespace rocelab {

using Command = std::vector<std::string>;
using Seconds = std::chrono::duration<double>;

struct Measured : ProcessResult {
  Seconds wall{};
};

// Throws if it fails.
Measured must_run(const Command& command);
// The run of each whose wall time is the median. They take turns, so that a slow spell of the
// machine hits all. If the first command takes longer than `longest_repeated`, it runs once.
std::vector<Measured> median_runs(const std::vector<Command>& commands, size_t runs,
                                  Seconds longest_repeated = Seconds::max());

}  // namespace rocelab
