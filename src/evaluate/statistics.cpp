#include "evaluate/statistics.h"

#include <fmt/format.h>

#include <numeric>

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
    if (const std::optional<double> value = run.metric(metric)) samples.push_back(*value);
  }
  return estimate_of(samples);
}

std::optional<Estimate> difference_of(Runs runs, Runs reference, const std::string& metric) {
  std::vector<double> samples;
  for (size_t i = 0; i < runs.size(); ++i) {
    const std::optional<double> value = runs[i].metric(metric);
    const std::optional<double> other = reference[i].metric(metric);
    if (value && other) samples.push_back(*value - *other);
  }
  return estimate_of(samples);
}

std::optional<double> mean_of(Runs runs, const std::string& metric) {
  const std::optional<Estimate> estimate = estimate_of(runs, metric);
  return estimate ? std::optional(estimate->mean) : std::nullopt;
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
  if (!difference->margin) return change + ", on one seed";
  if (difference->may_be_zero()) return change + ", within the noise";
  return margin > kUnseenShare * base ? fmt::format("{} ± {}", change, size_of(margin)) : change;
}

}  // namespace rocelab
