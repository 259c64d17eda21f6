#include "report/skip_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"

namespace rocelab {
namespace {

constexpr SkipError kLargestFairSkipError{0.01, 0.05};
constexpr double kLeastWorthwhileSkip = 0.05;

double share_of_hops(int64_t hops, const Results& results) {
  return static_cast<double>(hops) /
         static_cast<double>(std::max<int64_t>(results.totals.packet_hops, 1));
}

double skipped_share(const Results& results) {
  return share_of_hops(results.skipping.exact_hops + results.skipping.approximate_hops, results);
}

// Some never reads as none, nor most as all.
std::string skipped_percent(double share) {
  if (share > 0 && share < 0.001) return "under 0.1%";
  if (share < 1 && share > 0.999) return "over 99.9%";
  return fmt::format("{:.3g}%", std::round(1000 * share) / 10);
}

// A bound is rounded up. The factor keeps 0.003 from becoming 0.31%.
std::string skip_bound_percent(double share) {
  return fmt::format("{:g}%", std::ceil(1e4 * share * (1 - 1e-12)) / 100);
}

Finding approximation_finding(const Results& results) {
  const Skipping& skipping = results.skipping;
  const SkipError error = skip_error_of(skipping);
  // Without a job, the run's time is a flow's completion time.
  const bool has_job = !results.jobs.empty() || !results.collectives.empty();
  const bool is_large = (has_job && error.time > kLargestFairSkipError.time) ||
                        error.completion > kLargestFairSkipError.completion;
  const std::string evidence =
      !error.is_measured() ? "No sample was run in full, so the error is unknown."
      : skipping.samples == 0
          ? fmt::format("By what was run in full before, that has {}.", skip_error_in_words(error))
          : fmt::format("Against {} run in full, that has {}.",
                        count_of(skipping.samples, "sample"), skip_error_in_words(error));
  const std::string what =
      skipping.approximate_hops == 0
          ? "reused the times of transfers that were alike. " + evidence
          : fmt::format(
                "approximated {} of the packet-hops. {} Marks, CNPs, pauses, drops and queue "
                "depths are scaled from the part that was run, and have no measured error. Peaks "
                "are only of that part.",
                skipped_percent(share_of_hops(skipping.approximate_hops, results)), evidence);
  return {"approximate", is_large ? Severity::kWarning : Severity::kInfo, "run",
          fmt::format(
              "'skip: steady' {}{}", what,
              is_large ? " Before you rely on these figures, run it with --set skip=exact." : "")};
}

Finding little_skipped_finding(const Results& results) {
  const Skipping& skipping = results.skipping;
  const std::string why = skipping.obstacle.empty()
                              ? ""
                              : fmt::format(" What kept it from more: {}.", skipping.obstacle);
  return {"little-skipped", Severity::kInfo, "run",
          fmt::format("'skip: steady' gained little, since it skipped {} of the packet-hops.{}{}",
                      skipped_share(results) > 0 ? skipped_percent(skipped_share(results)) : "none",
                      why, !skipping.is_approximate() ? " The results are exact." : "")};
}

}  // namespace

Json skip_json(const Scenario& scenario, const Results& results) {
  Json keys{{"skipped", skipped_share(results)}};
  if (scenario.skip != Skip::kSteady) return keys;
  const SkipError error = skip_error_of(results.skipping);
  const auto if_measured = [&](double share) { return error.is_measured() ? Json(share) : Json(); };
  keys["skipped_exactly"] = share_of_hops(results.skipping.exact_hops, results);
  keys["skip_error"] = {{"time", if_measured(error.time)},
                        {"completion", if_measured(error.completion)},
                        {"samples", results.skipping.samples}};
  return keys;
}

Json skipped_stretches_json(const Results& results) {
  Json list = Json::array();
  for (const auto& [from, until] : results.skipping.stretches)
    list.push_back({{"from", from.ns()}, {"until", until.ns()}});
  return list;
}

void add_skip_findings(const Scenario& scenario, Results& results) {
  if (scenario.skip != Skip::kSteady) return;
  if (results.skipping.is_approximate()) results.findings.push_back(approximation_finding(results));
  if (results.totals.packet_hops > 0 && skipped_share(results) < kLeastWorthwhileSkip)
    results.findings.push_back(little_skipped_finding(results));
}

Finding approximate_cost_finding(const SkipError& error) {
  return {"fault-cost-approximate", Severity::kInfo, "run",
          fmt::format("Together, the runs with and without the faults have {}. The main cost is "
                      "larger than that. A smaller change in the table means nothing.",
                      skip_error_in_words(error))};
}

std::string skip_error_in_words(const SkipError& error) {
  if (!error.is_measured()) return "an error that was not measured";
  return fmt::format("an error of up to {} in time and {} in completion times",
                     skip_bound_percent(error.time), skip_bound_percent(error.completion));
}

std::string approximation_in_words(const Results& results) {
  if (!results.skipping.is_approximate()) return "";
  return fmt::format("These figures are approximate: {} were skipped, with {}.",
                     skipped_share(results) == 0
                         ? "transfers"
                         : skipped_percent(skipped_share(results)) + " of the packet-hops",
                     skip_error_in_words(skip_error_of(results.skipping)));
}

std::string skipped_hops_in_words(const Results& results) {
  if (skipped_share(results) == 0) return "";
  return fmt::format(", {} of them skipped{}", skipped_percent(skipped_share(results)),
                     !results.skipping.is_approximate() ? " exactly" : "");
}

}  // namespace rocelab
