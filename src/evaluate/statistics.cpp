#include "evaluate/statistics.h"

#include <fmt/format.h>

#include <numeric>

#include "core/text.h"
#include "evaluate/approximate_runs.h"

namespace rocelab {
namespace {

constexpr double kUnseenShare = 5e-5;  // It would print as 0.00%.

// Past the table, the first terms of its expansion are within 0.2%.
double student_t(size_t freedom) {
  constexpr std::array kTable{12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262};
  const auto n = static_cast<double>(freedom);
  return freedom <= kTable.size() ? kTable[freedom - 1] : 1.95996 + 2.3723 / n + 2.8225 / (n * n);
}

std::string percent_text(double share) {
  return fmt::format("{:.{}f}%", 100 * share, share >= 0.1 ? 0 : share >= 0.001 ? 1 : 2);
}

}  // namespace

std::optional<Estimate> estimate_of(const std::vector<double>& samples) {
  if (samples.empty()) return std::nullopt;
  if (samples.size() == 1) return Estimate{samples[0], std::nullopt};
  // Equal samples have exactly their own value as a mean, which a sum would round.
  if (std::ranges::count(samples, samples[0]) == std::ssize(samples))
    return Estimate{samples[0], 0};
  const auto count = static_cast<double>(samples.size());
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
  double squares = 0;
  for (const double sample : samples) squares += (sample - mean) * (sample - mean);
  return Estimate{mean, student_t(samples.size() - 1) * std::sqrt(squares / (count - 1) / count)};
}

std::optional<Estimate> estimate_of(Runs runs, const std::string& metric) {
  std::vector<double> samples;
  for (const RunRecord& run : runs) {
    const std::optional<double> value = run.metric(metric);
    if (!value) return std::nullopt;
    samples.push_back(*value);
  }
  return estimate_of(samples);
}

std::optional<Estimate> difference_of(Runs runs, Runs reference, const std::string& metric) {
  std::vector<double> samples;
  for (size_t i = 0; i < runs.size(); ++i) {
    const std::optional<double> value = runs[i].metric(metric);
    const std::optional<double> other = reference[i].metric(metric);
    if (!value || !other) return std::nullopt;
    samples.push_back(*value - *other);
  }
  return estimate_of(samples);
}

std::optional<double> mean_of(Runs runs, const std::string& metric) {
  const std::optional<Estimate> estimate = estimate_of(runs, metric);
  return estimate ? std::optional(estimate->mean) : std::nullopt;
}

std::optional<double> least_mean_of(Runs runs, const std::string& metric) {
  constexpr std::string_view kSlowdown = "slowdown.";
  if (!metric.starts_with(kSlowdown)) return mean_of(runs, metric);
  std::vector<double> samples;
  for (const RunRecord& run : runs) {
    const std::optional<double> least =
        run.metric("slowdown_bounds.at_least." + metric.substr(kSlowdown.size()));
    if (!least && !run.metric(metric)) return std::nullopt;
    samples.push_back(least ? *least : run.metric(metric).value_or(0));
  }
  const std::optional<Estimate> estimate = estimate_of(samples);
  return estimate ? std::optional(estimate->mean) : std::nullopt;
}

// A summary has a null slowdown also where no flow has a size, and only that null is innocent.
bool is_about(Runs runs, const std::string& metric) {
  return std::ranges::any_of(runs, [&](const RunRecord& run) {
    if (run.metric(metric)) return true;
    if (std::ranges::count(run.metrics, metric, &Metrics::value_type::first) == 0) return false;
    // Nor do a job's lasting queue pairs have a fairness.
    if (metric == "fairness")
      return run.metric("goodput_gbps") == 0 && run.metric("packet_hops") > 0;
    return !metric.starts_with("slowdown.") || run.metric("unfinished_flows") > 0;
  });
}

size_t runs_without(Runs runs, const std::string& metric) {
  return static_cast<size_t>(
      std::ranges::count_if(runs, [&](const RunRecord& run) { return !run.metric(metric); }));
}

std::string why_missing(Runs runs, const std::string& metric) {
  const auto first =
      std::ranges::find_if(runs, [&](const RunRecord& run) { return !run.metric(metric); });
  if (first == runs.end()) return "";
  const std::string_view cause =
      !first->was_reached()                   ? ", as the study was interrupted"
      : !first->metric("flows.total")         ? ", which failed"
      : first->metric("unfinished_jobs") > 0  ? ", as a job did not finish"
      : first->metric("unfinished_flows") > 0 ? ", as flows did not finish"
                                              : "";
  return fmt::format("no figure in {} of {}{}", runs_without(runs, metric),
                     count_of(std::ssize(runs), "run"), cause);
}

Json estimate_json(const std::optional<Estimate>& estimate) {
  if (!estimate) return nullptr;
  return {{"mean", estimate->mean},
          {"margin", estimate->margin ? Json(*estimate->margin) : Json()}};
}

std::string estimate_text(const std::string& metric, const std::optional<Estimate>& estimate) {
  if (!estimate) return "-";
  std::string mean = metric_text(metric, estimate->mean);
  if (estimate->margin.value_or(0) <= kUnseenShare * std::abs(estimate->mean) ||
      estimate->mean == 0)
    return mean;
  return fmt::format("{} ± {}", mean, percent_text(*estimate->margin / std::abs(estimate->mean)));
}

std::string figure_text(Runs runs, const std::string& metric) {
  if (const std::optional<Estimate> estimate = estimate_of(runs, metric))
    return estimate_text(metric, estimate);
  if (const std::optional<double> least = least_mean_of(runs, metric))
    return "at least " + metric_text(metric, least);
  if (!is_about(runs, metric)) return "-";
  return runs.size() == 1
             ? "none"
             : fmt::format("none in {} of {} runs", runs_without(runs, metric), runs.size());
}

std::string difference_text(Runs runs, Runs reference, const std::string& metric) {
  const std::optional<Estimate> difference = difference_of(runs, reference, metric);
  if (!difference) return "-";
  const double margin = difference->margin.value_or(0);
  if (difference->mean == 0 && margin == 0) return "the same";
  const double base = std::abs(mean_of(reference, metric).value_or(0));
  const auto size_of = [&](double amount) {
    return base > 0 ? percent_text(amount / base) : metric_text(metric, amount);
  };
  std::string change = (difference->mean < 0 ? "-" : "+") + size_of(std::abs(difference->mean));
  if (difference->margin && difference->may_be_zero()) return change + ", within the noise";
  if (is_within_skip_error(runs, reference, metric)) {
    const bool is_measured =
        std::isfinite(skip_doubt_of(runs, metric) + skip_doubt_of(reference, metric));
    return change + (is_measured ? ", within the error" : ", error unknown");
  }
  if (!difference->margin) return change + ", on one seed";
  return margin > kUnseenShare * base ? fmt::format("{} ± {}", change, size_of(margin)) : change;
}

}  // namespace rocelab
