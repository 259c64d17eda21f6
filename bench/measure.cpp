#include "measure.h"

#include <fmt/format.h>

#include <algorithm>

namespace rocelab {

Measured must_run(const Command& command) {
  const auto start = std::chrono::steady_clock::now();
  const std::optional<ProcessResult> result = run_process(command);
  if (!result || result->status != 0)
    throw std::runtime_error(
        fmt::format("{} failed\n{}", fmt::join(command, " "), result ? result->errors : ""));
  return {*result, std::chrono::steady_clock::now() - start};
}

std::vector<Measured> median_runs(const std::vector<Command>& commands, size_t runs) {
  std::vector<std::vector<Measured>> samples(commands.size());
  for (size_t run = 0; run < runs; ++run) {
    for (size_t i = 0; i < commands.size(); ++i) samples[i].push_back(must_run(commands[i]));
  }
  std::vector<Measured> medians;
  for (std::vector<Measured>& some : samples) {
    std::ranges::sort(some, {}, &Measured::wall);
    medians.push_back(some[runs / 2]);
  }
  return medians;
}

}  // namespace rocelab
