#include "evaluate/tuning.h"

#include <fmt/format.h>

#include "core/unit_text.h"
#include "evaluate/equal_work.h"
#include "evaluate/search.h"
#include "evaluate/standard.h"
#include "report/progress_bar.h"

namespace rocelab {
namespace {

constexpr size_t kSearchedSeeds = 2;
constexpr size_t kMostConfirmations = 4;

// Into (-1, 1), keeping the order.
double squashed(double value) { return value / (1 + std::abs(value)); }

}  // namespace

Tuning::Tuning(const StudyOptions& options, Runner& runner)
    : runner_(runner),
      metric_(options.minimize.value_or(options.maximize.value_or(""))),
      minimizes_(options.minimize.has_value()),
      seeds_(options.seeds.value_or(kSearchedSeeds)),
      confirming_seeds_(options.confirming_seeds) {
  if (options.minimize.has_value() == options.maximize.has_value())
    throw InputError({"tune"}, "it needs one goal", "Give --minimize METRIC or --maximize METRIC.");
  if (options.controllers.size() > 1)
    throw InputError({"--cc"}, "tune takes one controller", "Tune each in turn, and compare them.");
  names_.push_back(options.file);
  names_.insert(names_.end(), options.more_files.begin(), options.more_files.end());
  for (size_t i = 0; i < names_.size(); ++i) {
    Job& job = bases_.emplace_back(base_job(options, i));
    if (!options.controllers.empty()) job.changes.controller = options.controllers[0];
    if (names_.size() > 1) job.settings["scenario"] = names_[i];
  }
  for (const Varied& varied : read_varied(options.varied)) dimensions_.emplace_back(varied);
  for (const std::string& text : options.requirements)
    requirements_.emplace_back(text, Position{"--require"});
  read_budget(options.budget);
  check();
}

void Tuning::read_budget(const std::string& text) {
  const Position flag{"--budget " + text};
  most_attempts_ = std::max<size_t>(kMostRuns / seeds_ / bases_.size(), 1);
  if (!plain_number(text)) {
    most_time_ = std::max(parse_duration(text, flag), 1_ms);
    return;
  }
  const int64_t count = parse_integer(text, flag);
  if (count < 1 || count > static_cast<int64_t>(most_attempts_)) {
    throw InputError(flag, fmt::format("a budget is from 1 to {} settings here", most_attempts_),
                     "Give such a number, or a time such as 90s.");
  }
  most_attempts_ = static_cast<size_t>(count);
}

// As a grid of the ranges' ends, where overlapping ranges are no fault.
void Tuning::check() {
  constexpr size_t kMostDimensions = 12;
  if (dimensions_.size() > kMostDimensions) {
    throw InputError({"--vary"}, fmt::format("at most {} keys can be searched", kMostDimensions),
                     "Fix the others with --set.");
  }
  const Outlook outlook = runner_.check(bases_);
  first_seed_ = outlook.seed;
  check_metric(metric_, outlook.metrics, {minimizes_ ? "--minimize" : "--maximize"});
  for (const Requirement& requirement : requirements_)
    check_metric(requirement.metric(), outlook.metrics, requirement.position());
  std::vector<std::string> ends;
  for (const Dimension& dimension : dimensions_)
    ends.push_back(fmt::format("{}={}", dimension.key(), fmt::join(dimension.extremes(), ",")));
  for (const Job& base : bases_) Grid(base, {}, ends, 0).check(runner_);
}

Job Tuning::job_of(const std::vector<std::string>& values, size_t scenario) const {
  Job job = bases_[scenario];
  for (size_t i = 0; i < values.size(); ++i) vary(job, dimensions_[i].key(), values[i]);
  return job;
}

Attempt Tuning::attempt(const std::vector<std::string>& values, uint64_t first_seed, size_t seeds,
                        const Attempt* baseline) {
  std::vector<Job> jobs;
  for (size_t scenario = 0; scenario < bases_.size(); ++scenario) {
    Job job = job_of(values, scenario);
    const bool is_searching = first_seed == first_seed_;
    job.settings["stage"] = is_searching ? "search" : "confirm";
    if (!is_searching) job.exact_for = "the confirmation of a tuning";
    add_seeds(job, first_seed, seeds, jobs);
  }
  Attempt result{values, first_seed, seeds, runner_.run(jobs, false), {}, 1, {}};
  score(result);
  judge(result, baseline != nullptr ? *baseline : result);
  return result;
}

void Tuning::score(Attempt& attempt) {
  for (size_t scenario = 0; scenario < bases_.size(); ++scenario) {
    // The scenario as it is may fail before it shows what it has.
    if (is_about(attempt.in(scenario), metric_) && std::ranges::count(scored_, scenario) == 0)
      scored_.push_back(scenario);
  }
  if (scored_.empty() || std::ranges::any_of(attempt.runs, &RunRecord::has_error)) return;
  double sum = 0;
  for (const size_t scenario : scored_) {
    const std::optional<double> mean = mean_of(attempt.in(scenario), metric_);
    if (!mean) return;
    const double scale = scored_.size() == 1 ? 1 : std::abs(*mean);
    if (scale > 0) sum += *mean / scales_.try_emplace(scenario, scale).first->second;
  }
  attempt.objective = sum / static_cast<double>(scored_.size());
}

// A setting must not win by leaving work undone, or by leaving the queue to PFC.
void Tuning::judge(Attempt& attempt, const Attempt& baseline) const {
  const auto miss = [&](size_t scenario, const std::string& what, double slack) {
    attempt.slack = std::min(attempt.slack, slack);
    attempt.misses.push_back(bases_.size() == 1 ? what
                                                : fmt::format("{} in {}", what, names_[scenario]));
  };
  for (size_t scenario = 0; scenario < bases_.size(); ++scenario) {
    const std::optional<double> left = mean_of(attempt.in(scenario), "unfinished_flows");
    const std::optional<double> usual = mean_of(baseline.in(scenario), "unfinished_flows");
    if (usual && left > usual)
      miss(scenario,
           fmt::format("to finish its flows ({:.3g} left, against {:.3g})", *left, *usual), -1);
    if (mean_of(attempt.in(scenario), "unfinished_jobs") > 0)
      miss(scenario, "to finish its jobs", -1);
    if (adds_standing_queue(attempt.in(scenario), baseline.in(scenario)))
      miss(scenario, "to drain its queue", -1);
  }
  for (const Requirement& requirement : requirements_) {
    bool has_applied = false;
    for (size_t scenario = 0; scenario < bases_.size(); ++scenario) {
      const Judgement judgement = requirement.judge(attempt.in(scenario), baseline.in(scenario));
      has_applied |= judgement.applies;
      if (judgement.applies) attempt.slack = std::min(attempt.slack, judgement.slack);
      if (!judgement.is_met)
        miss(scenario, fmt::format("{} ({})", requirement.text(), judgement.evidence),
             judgement.slack);
    }
    if (!has_applied) miss(0, fmt::format("{} (there is no such figure)", requirement.text()), -1);
  }
}

std::optional<Estimate> Tuning::change_in(const Confirmation& confirmation) const {
  const auto& [baseline, tuned] = confirmation;
  std::vector<double> changes(tuned.seeds);
  for (const size_t scenario : scored_) {
    for (size_t i = 0; i < changes.size(); ++i) {
      const std::optional<double> before = baseline.in(scenario)[i].metric(metric_);
      const std::optional<double> after = tuned.in(scenario)[i].metric(metric_);
      if (!before || !after) return std::nullopt;
      if (scales_.contains(scenario)) changes[i] += (*after - *before) / scales_.at(scenario);
    }
  }
  return estimate_of(changes);
}

// Any setting that meets the requirements costs less than any that does not.
double Tuning::cost_of(const Attempt& attempt) const {
  if (!attempt.objective) return 3;
  if (!attempt.is_feasible()) return 1 + squashed(-attempt.slack);
  const double usual = std::abs(attempts_[0].objective.value_or(0));
  return squashed((minimizes_ ? 1 : -1) * *attempt.objective / (usual > 0 ? usual : 1));
}

double Tuning::spent() {
  if (runner_.is_interrupted()) return 1;
  const double by_count =
      static_cast<double>(attempts_.size() - 1) / static_cast<double>(most_attempts_);
  if (!most_time_ || attempts_.size() == 1) return by_count;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  return std::max(by_count, elapsed.count() / most_time_->seconds());
}

// A step must not become the shortest by having the fewest tokens.
std::optional<std::string> Tuning::fairer_goal() const {
  if (!minimizes_) return std::nullopt;
  for (const size_t scenario : scored_) {
    const auto first = std::ranges::find_if(attempts_, [&](const Attempt& each) {
      return mean_of(each.in(scenario), metric_).has_value();
    });
    if (first == attempts_.end()) continue;
    if (auto rate = rate_in_place_of(metric_, first->in(scenario), attempts_.back().in(scenario)))
      return rate;
  }
  return std::nullopt;
}

void Tuning::search() {
  attempts_.push_back(attempt({}, first_seed_, seeds_, nullptr));
  ProgressBar bar;
  const auto cost = [&](std::span<const double> point) {
    std::vector<std::string> values;
    for (size_t i = 0; i < point.size(); ++i) values.push_back(dimensions_[i].value_at(point[i]));
    const auto known = std::ranges::find(attempts_, values, &Attempt::values);
    if (known != attempts_.end()) return cost_of(*known);
    attempts_.push_back(attempt(values, first_seed_, seeds_, &attempts_[0]));
    bar.show(spent(), fmt::format("{} settings tried", attempts_.size() - 1));
    return cost_of(attempts_.back());
  };
  Search{dimensions_.size(), cost, [&] { return fairer_goal() ? 1 : spent(); }}.run();
  std::optional<std::string> rate = fairer_goal();
  if (!rate) return;
  given_up_ = std::exchange(metric_, std::move(*rate));
  minimizes_ = false;
  scored_.clear();
  scales_.clear();
  for (Attempt& each : attempts_) {
    each.objective.reset();
    score(each);
  }
  Search{dimensions_.size(), cost, [&] { return spent(); }}.run();
}

const Attempt* Tuning::best(double slack) const {
  const Attempt* found = nullptr;
  for (const Attempt& each : attempts_) {
    if (each.values.empty() || !each.is_feasible() || each.slack <= slack) continue;
    if (found == nullptr || cost_of(each) < cost_of(*found)) found = &each;
  }
  return found;
}

const Attempt* Tuning::nearest_miss() const {
  const Attempt* found = nullptr;
  for (const Attempt& each : attempts_) {
    if (each.values.empty() || !each.objective) continue;
    if (found == nullptr || each.slack > found->slack) found = &each;
  }
  return found;
}

void Tuning::confirm() {
  uint64_t seed = first_seed_ + seeds_;
  for (const Attempt* next = best(); next != nullptr && confirmations_.size() < kMostConfirmations;
       seed += confirming_seeds_) {
    Attempt baseline = attempt({}, seed, confirming_seeds_, nullptr);
    Attempt tuned = attempt(next->values, seed, confirming_seeds_, &baseline);
    if (runner_.is_interrupted()) return;
    // The next needs at least the room that this one lost.
    next = tuned.is_feasible() ? nullptr : best(next->slack - std::min(tuned.slack, 0.0));
    confirmations_.push_back({std::move(baseline), std::move(tuned)});
  }
}

}  // namespace rocelab
