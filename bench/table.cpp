#include "table.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace rocelab {

RunFigures::RunFigures(const Measured& run) {
  const nlohmann::json summary = nlohmann::json::parse(run.output);
  digest = summary.at("digest");
  hops = summary.at("packet_hops");
  simulated_ns = summary.at("simulated_ns");
  // Another build may know nothing of skipping.
  const nlohmann::json& cost = summary.at("run");
  skipped = cost.value("skipped", 0.0);
  may_approximate = cost.contains("skip_error");
  if (!may_approximate) return;
  const auto error = [&](const char* key) {
    const nlohmann::json& share = cost.at("skip_error").at(key);
    return share.is_null() ? std::nullopt : std::optional(share.get<double>());
  };
  time_error = error("time");
  completion_error = error("completion");
}

void print_heading() {
  fmt::print("{:<24}{:>9}{:>9}{:>8}{:>8}{:>7}\n", "case", "M hops", "M hops/s", "CPU s", "wall s",
             "MiB");
}

void print_row(const std::string& name, const Measured& run, double hops,
               const std::string& comparison) {
  fmt::print("{:<24}{:>9.2f}{:>9.2f}{:>8.2f}{:>8.2f}{:>7.0f}  {}\n", name, hops / 1e6,
             hops / 1e6 / run.wall.count(), run.cpu_seconds, run.wall.count(),
             ratio(run.peak_memory, 1_MiB), comparison);
}

std::string beside(const Measured& base, const Measured& run) {
  const RunFigures before(base);
  const RunFigures after(run);
  const double slowdown = run.wall / base.wall;
  const double hops = after.hops / before.hops;
  if (hops < 1e-2) return "";  // It was built, and not run.
  const bool approximates_it = after.may_approximate && !before.may_approximate;
  std::string words =
      (hops == 1 || approximates_it) && slowdown < 1
          ? fmt::format("{:.2f}x as fast", 1 / slowdown)
          : fmt::format("{:.2f}x the time, {:.2f}x a hop", slowdown, slowdown / hops);
  if (const std::string skipping = skipping_in_words(after); !skipping.empty())
    words += "; " + skipping;
  if (approximates_it)
    words += fmt::format(", and {:+.3f}% in truth",
                         100 * (after.simulated_ns / before.simulated_ns - 1));
  return words;
}

std::string skipping_in_words(const RunFigures& run) {
  if (run.skipped == 0 && !run.may_approximate) return "";
  std::string words = fmt::format("{:.2f}% skipped", 100 * run.skipped);
  if (run.may_approximate)
    words += fmt::format("; time's error {} as reported", error_in_words(run.time_error));
  return words;
}

std::string error_in_words(std::optional<double> share) {
  return share ? fmt::format("{:.3f}%", 100 * *share) : "unknown";
}

}  // namespace rocelab
