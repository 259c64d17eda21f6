#include "evaluate/approximate_runs.h"

#include <fmt/format.h>

#include "core/text.h"
#include "report/skip_report.h"

namespace rocelab {
namespace {

bool is_approximate_run(const RunRecord& run) { return is_approximate(run.metrics); }

SkipError skip_error_in(const RunRecord& run) {
  return {run.metric("run.skip_error.time").value_or(SkipError::kUnmeasured),
          run.metric("run.skip_error.completion").value_or(SkipError::kUnmeasured)};
}

double skip_doubt_in(const RunRecord& run, const std::string& metric) {
  if (!is_approximate_run(run) || metric.starts_with("run.")) return 0;
  const SkipError error = skip_error_in(run);
  if (!error.is_measured()) return SkipError::kUnmeasured;
  const double value = std::abs(run.metric(metric).value_or(0));
  if (metric.starts_with("slowdown")) return error.completion * value;
  if (metric == "simulated_ns" || metric == "goodput_gbps" || metric.starts_with("collectives."))
    return error.time * value;
  if (!metric.starts_with("jobs.")) return SkipError::kUnmeasured;
  if (!metric.ends_with("_ns")) return error.time * value;
  // All of a step's error may lie in one of its parts, however small that is.
  const std::string job = metric.substr(0, metric.find('.', metric.find('.') + 1));
  return error.time * std::max(value, run.metric(job + ".step_ns").value_or(0));
}

}  // namespace

bool is_approximate(const Metrics& metrics) {
  const std::optional<double> exactly = value_in(metrics, "run.skipped_exactly");
  return exactly && value_in(metrics, "run.skipped") > exactly;
}

double skip_doubt_of(Runs runs, const std::string& metric) {
  double doubt = 0;
  for (const RunRecord& run : runs)
    doubt += skip_doubt_in(run, metric) / static_cast<double>(runs.size());
  return doubt;
}

bool is_within_skip_error(Runs runs, Runs reference, const std::string& metric) {
  const double doubt = skip_doubt_of(runs, metric) + skip_doubt_of(reference, metric);
  if (doubt == 0) return false;
  const std::optional<Estimate> difference = difference_of(runs, reference, metric);
  return difference && std::abs(difference->mean) <= doubt + difference->margin.value_or(0);
}

std::string approximate_runs_in_words(Runs runs) {
  const int64_t count = std::ranges::count_if(runs, is_approximate_run);
  if (count == 0) return "";
  SkipError worst;
  for (const RunRecord& run : runs) {
    if (!is_approximate_run(run)) continue;
    const SkipError error = skip_error_in(run);
    worst = {std::max(worst.time, error.time), std::max(worst.completion, error.completion)};
  }
  return fmt::format("Under 'skip: steady', {} of {} {} approximate, with {}.", count,
                     count_of(std::ssize(runs), "run"), count == 1 ? "is" : "are",
                     skip_error_in_words(worst));
}

std::string approximate_runs_note(Runs runs) {
  if (std::ranges::none_of(runs, is_approximate_run)) return "";
  return "These figures are approximate. Times, rates and slowdowns have a measured error, and the "
         "rest have none, so they name no winner. For exact ones, add --set skip=exact.";
}

}  // namespace rocelab
