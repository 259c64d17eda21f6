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

std::vector<Measured> median_runs(const std::vector<Command>& commands, size_t runs,
                                  Seconds longest_repeated) {
  std::vector<std::vector<Measured>> samples(commands.size());
  for (size_t run = 0; run < runs; ++run) {
    const size_t first = run > 0 && samples[0][0].wall > longest_repeated ? 1 : 0;
    for (size_t i = first; i < commands.size(); ++i) samples[i].push_back(must_run(commands[i]));
  }
  std::vector<Measured> medians;
  for (std::vector<Measured>& some : samples) {
    std::ranges::sort(some, {}, &Measured::wall);
    medians.push_back(some[some.size() / 2]);
  }
  return medians;
}

}  // namespace rocelab
