#include "evaluate/tuning.h"

#include <fmt/format.h>

#include "core/unit_text.h"
#include "evaluate/search.h"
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
      base_(base_job(options)),
      metric_(options.minimize.value_or(options.maximize.value_or(""))),
      minimizes_(options.minimize.has_value()),
      seeds_(options.seeds.value_or(kSearchedSeeds)),
      confirming_seeds_(options.confirming_seeds) {
  if (options.minimize.has_value() == options.maximize.has_value())
    throw InputError({"tune"}, "it needs one goal", "Give --minimize METRIC or --maximize METRIC.");
  if (options.controllers.size() > 1)
    throw InputError({"--cc"}, "tune takes one controller", "Tune each in turn, and compare them.");
  if (!options.controllers.empty()) base_.changes.controller = options.controllers[0];
  for (const Varied& varied : read_varied(options.varied)) dimensions_.emplace_back(varied);
  for (const std::string& text : options.requirements)
    requirements_.emplace_back(text, Position{"--require"});
  read_budget(options.budget);
  check();
}

void Tuning::read_budget(const std::string& text) {
  const Position flag{"--budget " + text};
  most_attempts_ = std::max<size_t>(kMostRuns / seeds_, 1);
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
  const Outlook outlook = runner_.check({base_});
  first_seed_ = outlook.seed;
  check_metric(metric_, outlook.metrics, {minimizes_ ? "--minimize" : "--maximize"});
  for (const Requirement& requirement : requirements_)
    check_metric(requirement.metric(), outlook.metrics, requirement.position());
  std::vector<std::string> ends;
  for (const Dimension& dimension : dimensions_)
    ends.push_back(fmt::format("{}={}", dimension.key(), fmt::join(dimension.extremes(), ",")));
  Grid(base_, {}, ends, 0).check(runner_);
}

Job Tuning::job_of(const std::vector<std::string>& values) const {
  Job job = base_;
  for (size_t i = 0; i < values.size(); ++i) vary(job, dimensions_[i].key(), values[i]);
  return job;
}

Attempt Tuning::attempt(const std::vector<std::string>& values, uint64_t first_seed, size_t seeds,
                        const Attempt* baseline) {
  Job job = job_of(values);
  job.settings["stage"] = first_seed == first_seed_ ? "search" : "confirm";
  std::vector<Job> jobs;
  add_seeds(job, first_seed, seeds, jobs);
  Attempt result{values, first_seed, runner_.run(jobs, false), {}, 1, {}};
  const Runs reference = baseline != nullptr ? baseline->runs : result.runs;
  if (std::ranges::none_of(result.runs, &RunRecord::has_error))
    result.objective = mean_of(result.runs, metric_);
  if (std::string bias = survivor_bias(result.runs, reference, metric_); !bias.empty()) {
    result.slack = -1;
    result.misses.push_back(std::move(bias));
  }
  for (const Requirement& requirement : requirements_) {
    const Judgement judgement = requirement.judge(result.runs, reference);
    result.slack = std::min(result.slack, judgement.applies ? judgement.slack : -1);
    if (!judgement.is_met || !judgement.applies)
      result.misses.push_back(fmt::format("{} ({})", requirement.text(), judgement.evidence));
  }
  return result;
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
