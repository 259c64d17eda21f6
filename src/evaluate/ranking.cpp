#include "evaluate/ranking.h"

#include <fmt/format.h>

#include "core/finding_list.h"
#include "core/text.h"
#include "evaluate/approximate_runs.h"
#include "evaluate/equal_work.h"

namespace rocelab {
namespace {

constexpr const char* kUnfinished = "unfinished_flows";

// With one seed there is no noise to tell it from, so any difference counts.
bool differs(const std::optional<Estimate>& difference) {
  return difference && difference->mean != 0 && (!difference->margin || !difference->may_be_zero());
}

}  // namespace

Ranking::Ranking(const Contenders& all, std::string metric)
    : all_(all), metric_(std::move(metric)), better_(better_direction(metric_)) {
  exclude();
  std::vector<double> costs(all.size());
  for (size_t i = 0; i < all.size(); ++i) {
    if (!why_out_[i].empty()) continue;
    order_.push_back(i);
    costs[i] = mean_of(all[i].runs, metric_).value_or(0) * (better_ == Better::kLower ? 1 : -1);
  }
  std::ranges::stable_sort(order_, {}, [&](size_t i) { return costs[i]; });
}

void Ranking::exclude() {
  const auto left = [](const Contender& each) {
    return mean_of(each.runs, kUnfinished).value_or(std::numeric_limits<double>::max());
  };
  const Contender& most_finished = *std::ranges::min_element(all_, {}, left);
  const bool any_drains = std::ranges::any_of(all_, [](const Contender& each) {
    return !any_has(each.runs, "standing-queue") &&
           std::ranges::none_of(each.runs, &RunRecord::has_error);
  });
  for (const Contender& each : all_) {
    std::string& why = why_out_.emplace_back();
    const int64_t errors = std::ranges::count_if(each.runs, &RunRecord::has_error);
    if (!std::ranges::all_of(each.runs, &RunRecord::was_reached)) {
      why = "was not run to the end";
    } else if (errors > 0) {
      why = fmt::format("has an error in {} of {}", errors, count_of(std::ssize(each.runs), "run"));
    } else if (mean_of(each.runs, "unfinished_jobs") > 0) {
      why = "leaves a job unfinished";
    } else if (!mean_of(each.runs, metric_)) {
      why = "has " + why_missing(each.runs, metric_);
    } else if (differs(difference_of(each.runs, most_finished.runs, kUnfinished))) {
      why = fmt::format("leaves flows unfinished, {:.3g} in a run", left(each));
    } else if (any_drains && any_has(each.runs, "standing-queue")) {
      why = "leaves a standing queue";
    }
  }
}

std::optional<size_t> Ranking::winner() const {
  if (order_.empty() || better_ == Better::kUnknown || rate_in_place_of(metric_, all_))
    return std::nullopt;
  if (order_.size() > 1 &&
      !differs(difference_of(all_[order_[0]].runs, all_[order_[1]].runs, metric_)))
    return std::nullopt;
  for (const size_t other : std::span(order_).subspan(1)) {
    if (is_within_skip_error(all_[order_[0]].runs, all_[other].runs, metric_)) return std::nullopt;
  }
  return order_[0];
}

std::string Ranking::headline() const {
  const std::string name = metric_in_words(metric_);
  if (order_.empty()) return fmt::format("No setting can be ranked on {}.", name);
  const Contender& best = all_[order_[0]];
  const std::string value = metric_text(metric_, mean_of(best.runs, metric_));
  if (order_.size() == 1)
    return fmt::format("{} is the only setting that can be ranked on {}, with {}.", best.label,
                       name, value);
  const Contender& next = all_[order_[1]];
  const std::string against = fmt::format(
      "{} against {} for {} ({})", value, metric_text(metric_, mean_of(next.runs, metric_)),
      next.label, difference_text(best.runs, next.runs, metric_));
  if (better_ == Better::kUnknown)
    return fmt::format("{} has the most {}: {}.", best.label, name, against);
  if (winner()) return fmt::format("{} wins on {}: {}.", best.label, name, against);
  return fmt::format("No setting clearly wins on {}: {} has {}.", name, best.label, against);
}

std::string Ranking::price(const std::vector<std::string>& metrics) const {
  if (!winner() || order_.size() < 2) return "";
  const Runs best = all_[order_[0]].runs;
  const Runs next = all_[order_[1]].runs;
  std::vector<std::string> losses;
  for (const std::string& metric : metrics) {
    const std::optional<Estimate> difference = difference_of(best, next, metric);
    const Better better = better_direction(metric);
    if (differs(difference) && better != Better::kUnknown && !rate_in_place_of(metric, all_) &&
        (difference->mean > 0) == (better == Better::kLower)) {
      losses.push_back(fmt::format("{} ({})", lower_case(metric_label(metric)),
                                   difference_text(best, next, metric)));
    }
  }
  return losses.empty() ? "" : fmt::format("It loses in {}.", some_of(losses));
}

std::string Ranking::exclusions() const {
  const auto is_out = [](const std::string& why) { return !why.empty(); };
  const auto first = std::ranges::find_if(why_out_, is_out);
  if (first == why_out_.end()) return "";
  const int64_t others = std::ranges::count_if(why_out_, is_out) - 1;
  return fmt::format(
      "{} is not ranked: it {}{}.", all_[static_cast<size_t>(first - why_out_.begin())].label,
      *first,
      others == 0 ? "" : fmt::format("; nor {} {} more", others == 1 ? "is" : "are", others));
}

void Ranking::tell(const std::vector<std::string>& metrics, Study& study) const {
  const std::optional<size_t> best = winner();
  study.own["ranked_by"] = metric_;
  study.own["winner"] = best ? Json(all_[*best].label) : Json();
  const std::string more = exclusions() + " " + price(metrics);
  study.add_answer(!order_.empty(), headline(), std::string(trim(more)));
}

std::optional<std::string> rate_in_place_of(const std::string& metric, const Contenders& all) {
  const auto first = std::ranges::find_if(
      all, [&](const Contender& each) { return mean_of(each.runs, metric).has_value(); });
  for (auto other = first; other != all.end(); ++other)
    if (auto rate = rate_in_place_of(metric, first->runs, other->runs)) return rate;
  return std::nullopt;
}

std::string deciding_metric(const StudyOptions& options, const Contenders& all,
                            std::vector<std::string>& shown, Study& study) {
  const bool is_of_a_job =
      !shown.empty() && (shown[0].ends_with(".step_ns") || shown[0].ends_with(".busbw"));
  if (options.metrics.empty() && !is_of_a_job)
    return is_about(study.runs, "slowdown.p99") ? "slowdown.p99" : "goodput_gbps";
  std::string metric = options.metrics.empty() ? shown[0] : options.metrics[0];
  const std::optional<std::string> rate = rate_in_place_of(metric, all);
  if (!rate) return metric;
  std::erase(shown, *rate);
  shown.insert(shown.begin(), *rate);
  study.findings.push_back(unequal_work(metric, *rate));
  return *rate;
}

std::string direction_text(const std::string& metric) {
  constexpr std::array kTexts{"", "higher is better", "lower is better"};
  return kTexts.at(static_cast<size_t>(better_direction(metric)));
}

std::string plot_subtitle(const std::string& metric) {
  const std::string direction = direction_text(metric);
  return direction.empty() ? metric : fmt::format("{}; {}", metric, direction);
}

std::string metric_in_words(const std::string& metric) {
  std::string words = metric_label_with_key(metric);
  // An abbreviation keeps its capitals.
  if (words.size() > 1 && std::islower(static_cast<unsigned char>(words[1])) != 0)
    words[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(words[0])));
  return words;
}

}  // namespace rocelab
