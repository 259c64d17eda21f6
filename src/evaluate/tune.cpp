// rocelab tune: says what the search found, how sure that is, and how to apply it.
#include <fmt/format.h>

#include "core/text.h"
#include "evaluate/apply_lines.h"
#include "evaluate/equal_work.h"
#include "evaluate/grid.h"
#include "evaluate/ranking.h"
#include "evaluate/study_files.h"
#include "evaluate/winner_trial.h"
#include "formats/scenario/skip.h"

namespace rocelab {
namespace {

constexpr size_t kMostFrontRows = 10;

class TuneReport {
 public:
  TuneReport(const Tuning& tuning, Study& study)
      : tuning_(tuning),
        study_(study),
        queue_(tuning.metric().starts_with("queue_bytes") ? tuning.metric() : "queue_bytes.p99") {
    for (const Dimension& dimension : tuning.dimensions()) keys_.push_back(dimension.key());
  }

  void describe_failure() {
    const Attempt* const nearest = tuning_.nearest_miss();
    const Attempt& last = tuning_.attempts().back();
    if (nearest == nullptr) {
      study_.add_findings_of(label_of(last), last.runs);
      study_.findings.push_back(
          {"nothing-measured", Severity::kError, "tune",
           fmt::format(
               "No setting gave {} in every run, without an error. Try one with 'rocelab run'.",
               tuning_.metric())});
      study_.add_answer(
          false,
          fmt::format("No setting could be measured on {}.", metric_in_words(tuning_.metric())),
          "");
      return;
    }
    study_.own["nearest_miss"] = {{"settings", settings_of(*nearest)}, {"misses", nearest->misses}};
    const std::string miss = fmt::format("The nearest miss is {}, which fails {}.",
                                         label_of(*nearest), fmt::join(nearest->misses, " and "));
    study_.findings.push_back({"constraints-unmet", Severity::kError, "tune",
                               fmt::format("No setting met the requirements. {} Loosen that, widen "
                                           "the ranges, or raise --budget.",
                                           miss)});
    const bool is_in_doubt = any_has(nearest->runs, "approximate");
    study_.add_answer(false, "No setting met the requirements.",
                      miss + (is_in_doubt ? " That was not confirmed on the exact path." : ""));
  }

  // `objection` is why it must not be used, if there is a reason.
  void describe_winner(const Confirmation& last, const std::string& objection) {
    const auto& [baseline, tuned] = last;
    const std::optional<Estimate> change = tuning_.change_in(last);
    const bool is_better =
        change && !change->may_be_zero() && (change->mean < 0) == tuning_.minimizes();
    const bool is_confirmed = tuned.is_feasible() && (is_better || !baseline.is_feasible());
    Json& best = study_.own["best"] = {{"settings", settings_of(tuned)},
                                       {"confirmed", is_confirmed && objection.empty()}};
    best.update(goal_json(last, first_scored()));
    for (const size_t scenario : tuning_.scored()) {
      best["scenarios"].push_back(goal_json(last, scenario));
      best["scenarios"].back()["scenario"] = tuning_.scenarios()[scenario];
    }
    study_.add_findings_of("the best setting", tuned.runs);
    // The search had the user's setting, and the answer says that the confirmation did not.
    std::erase_if(study_.findings, [](const Finding& each) { return each.code == kSkipIgnored; });
    std::string headline = fmt::format("{} wins.", label_of(tuned));
    if (!tuned.is_feasible()) {
      const std::string fault = tuned.objective
                                    ? fmt::format("fails {}", fmt::join(tuned.misses, " and "))
                                    : "has an error, or no figure";
      study_.findings.push_back(
          {"not-confirmed", Severity::kError, "tune",
           fmt::format("On fresh seeds the best setting {}. Search on more with --seeds.", fault)});
      headline = fmt::format("Do not use the best setting found, {}: on fresh seeds it {}.",
                             label_of(tuned), fault);
    } else if (!is_confirmed) {
      study_.findings.push_back({"no-improvement", Severity::kWarning, "tune",
                                 "On fresh seeds the best setting is not clearly better than the "
                                 "scenario as it is. Keep that, or search other keys."});
      headline = fmt::format("Nothing clearly beats the scenario as it is; the best found is {}.",
                             label_of(tuned));
    }
    if (!objection.empty())
      headline =
          fmt::format("Do not use the best setting found, {}: {}.", label_of(tuned), objection);
    study_.add_answer(is_confirmed && objection.empty(), headline, outcome_of(last));
    study_.add_table("On fresh seeds", confirmation_table(last));
    add_requirements_table(last);
  }

  void describe_trade_off() {
    const std::vector<const Attempt*> front = pareto_front();
    Rows rows{{metric_label_with_key(kThroughput), metric_label_with_key(queue_), "meets all"}};
    for (const std::string& key : keys_) rows[0].push_back(short_key(key));
    const size_t shown = std::min(front.size(), kMostFrontRows);
    for (size_t i = 0; i < shown; ++i) {
      const Attempt& each = *front[shown == 1 ? 0 : i * (front.size() - 1) / (shown - 1)];
      rows.push_back({metric_text(kThroughput, throughput_of(each)),
                      metric_text(queue_, queue_of(each)), each.is_feasible() ? "yes" : "no"});
      rows.back().insert(rows.back().end(), each.values.begin(), each.values.end());
    }
    Json& listed = study_.own["trade_off"] = Json::array();
    for (const Attempt* const each : front) {
      listed.push_back({{"settings", settings_of(*each)},
                        {kThroughput, throughput_of(*each)},
                        {queue_, queue_of(*each)},
                        {"feasible", each->is_feasible()}});
    }
    study_.page.add_plots("The search", {trade_off_plot(front), progress_plot()},
                          "On the seeds that were searched. Point at a dot for its setting.");
    study_.add_table("Throughput against queue", rows,
                     "That is the trade-off on the searched seeds: no setting tried gave both more "
                     "throughput and less queue than one of these." +
                         std::string(any_has(study_.runs, "approximate")
                                         ? " The search's figures are approximate, and its queues "
                                           "have no measured error."
                                         : ""));
  }

  const std::vector<std::string>& keys() const { return keys_; }

 private:
  static constexpr const char* kThroughput = "goodput_gbps";

  // The trade-off is that of the first scenario with the goal.
  size_t first_scored() const { return tuning_.scored().empty() ? 0 : tuning_.scored()[0]; }
  double throughput_of(const Attempt& each) const {
    return mean_of(each.in(first_scored()), kThroughput).value_or(0);
  }
  double queue_of(const Attempt& each) const {
    return mean_of(each.in(first_scored()), queue_).value_or(0);
  }

  Json settings_of(const Attempt& attempt) const {
    Json settings = tuning_.job_of(attempt.values).settings;
    settings.erase("scenario");
    return settings;
  }

  Json goal_json(const Confirmation& last, size_t scenario) const {
    const Runs baseline = last.baseline.in(scenario);
    const Runs tuned = last.tuned.in(scenario);
    return {{"baseline", estimate_json(estimate_of(baseline, tuning_.metric()))},
            {"tuned", estimate_json(estimate_of(tuned, tuning_.metric()))},
            {"difference", estimate_json(difference_of(tuned, baseline, tuning_.metric()))}};
  }

  std::string place_of(size_t scenario) const {
    return tuning_.scenarios().size() == 1 ? "" : " in " + tuning_.scenarios()[scenario];
  }

  std::string outcome_of(const Confirmation& last) const {
    const std::string& metric = tuning_.metric();
    std::vector<std::string> changes;
    for (const size_t scenario : tuning_.scored()) {
      const Runs baseline = last.baseline.in(scenario);
      const Runs tuned = last.tuned.in(scenario);
      const auto text = [&](Runs runs) {
        return mean_of(runs, metric) ? metric_text(metric, mean_of(runs, metric))
                                     : figure_text(runs, metric);
      };
      const std::string change = difference_text(tuned, baseline, metric);
      changes.push_back(fmt::format("from {} to {}{}{}", text(baseline), text(tuned),
                                    place_of(scenario), change == "-" ? "" : " (" + change + ")"));
    }
    return fmt::format("On fresh {}, {}{} goes {}.",
                       seeds_text(last.tuned.first_seed, last.tuned.seeds),
                       any_has(last.tuned.runs, kSkipIgnored) ? "and on the exact path, " : "",
                       metric_in_words(metric), fmt::join(changes, ", and "));
  }

  void add_requirements_table(const Confirmation& last) {
    Rows rows{{"", "Requirement", "On fresh seeds"}};
    std::vector<RowMark> marks;
    for (const Requirement& requirement : tuning_.requirements()) {
      for (size_t scenario = 0; scenario < tuning_.scenarios().size(); ++scenario) {
        const Judgement judgement =
            requirement.judge(last.tuned.in(scenario), last.baseline.in(scenario));
        rows.push_back({!judgement.applies ? "skipped"
                        : judgement.is_met ? "met"
                                           : "MISSED",
                        requirement.text() + place_of(scenario), judgement.evidence});
        marks.push_back(!judgement.applies ? RowMark::kMuted
                        : judgement.is_met ? RowMark::kNone
                                           : RowMark::kBad);
      }
    }
    study_.add_table("Requirements", rows, {}, marks);
  }

  std::string label_of(const Attempt& attempt) const {
    std::vector<std::string> parts;
    for (size_t i = 0; i < attempt.values.size(); ++i)
      parts.push_back(fmt::format("{}={}", keys_[i], attempt.values[i]));
    return parts.empty() ? "the scenario as it is" : fmt::format("{}", fmt::join(parts, " "));
  }

  Rows confirmation_table(const Confirmation& last) const {
    std::vector<std::string> metrics{tuning_.metric()};
    for (const Requirement& each : tuning_.requirements()) metrics.push_back(each.metric());
    metrics.insert(metrics.end(),
                   {kThroughput, queue_, "slowdown.p99", "fairness", "pause_frames"});
    Rows rows{{"Metric", "As it is", "Tuned", "Change", "Better is"}};
    for (size_t scenario = 0; scenario < tuning_.scenarios().size(); ++scenario) {
      const Runs baseline = last.baseline.in(scenario);
      const Runs tuned = last.tuned.in(scenario);
      std::set<std::string> shown;
      for (const std::string& metric : metrics) {
        if (!shown.insert(metric).second || !is_about(tuned, metric)) continue;
        const std::string direction = direction_text(metric);
        rows.push_back({metric_label_with_key(metric) + place_of(scenario),
                        figure_text(baseline, metric), figure_text(tuned, metric),
                        difference_text(tuned, baseline, metric),
                        metric != tuning_.metric() ? direction.substr(0, direction.find(' '))
                        : tuning_.minimizes()      ? "lower: the goal"
                                                   : "higher: the goal"});
      }
    }
    return rows;
  }

  std::vector<const Attempt*> pareto_front() const {
    std::vector<const Attempt*> front;
    for (const Attempt& each : tuning_.attempts()) {
      if (each.objective && !each.values.empty()) front.push_back(&each);
    }
    std::ranges::stable_sort(front, {}, [&](const Attempt* each) {
      return std::pair(queue_of(*each), -throughput_of(*each));
    });
    double most = -1;
    std::erase_if(front, [&](const Attempt* each) {
      return std::exchange(most, std::max(most, throughput_of(*each))) >= throughput_of(*each);
    });
    return front;
  }

  // Dots at the place that `place` gives each attempt, by what became of it.
  template <class Place>
  Json dots_by_outcome(Place place) const {
    Json series = Json::array();
    for (const char* const name : {"meets the requirements", "misses them", "as it is", "the best"})
      series.push_back({{"name", name}, {"dots", true}, {"points", Json::array()}});
    const auto& confirmations = tuning_.confirmations();
    size_t number = 0;
    for (const Attempt& each : tuning_.attempts()) {
      const bool is_best =
          !confirmations.empty() && confirmations.back().tuned.values == each.values;
      const size_t kind = each.values.empty() ? 2 : is_best ? 3 : each.is_feasible() ? 0 : 1;
      const auto [x, y] = place(each, number++);
      if (each.objective) series[kind]["points"].push_back({x, y, 0, label_of(each)});
    }
    return series;
  }

  Json trade_off_plot(const std::vector<const Attempt*>& front) const {
    Json series = dots_by_outcome([&](const Attempt& each, size_t) {
      return std::pair(queue_of(each), throughput_of(each));
    });
    Json line = Json::array();
    for (const Attempt* const each : front) line.push_back({queue_of(*each), throughput_of(*each)});
    series.push_back({{"name", "the trade-off"}, {"points", line}, {"bare", true}});
    return {{"title", "Throughput against queue"},
            {"x", {{"label", metric_label_with_key(queue_)}, {"log", true}, {"bytes", true}}},
            {"y", {{"label", "Goodput (Gb/s)"}}},
            {"series", series}};
  }

  Json progress_plot() const {
    const MetricAxis axis = tuning_.scored().size() > 1
                                ? MetricAxis{"Times the scenarios as they are"}
                                : axis_of(tuning_.metric());
    return {{"title", metric_label(tuning_.metric())},
            {"subtitle", fmt::format("{}; {} is better", tuning_.metric(),
                                     tuning_.minimizes() ? "lower" : "higher")},
            {"x", {{"label", "Settings tried"}, {"zero", true}}},
            {"y", {{"label", axis.label}, {"log", true}}},
            {"series", dots_by_outcome([&](const Attempt& each, size_t number) {
               return std::pair(number, each.objective.value_or(0) * axis.scale);
             })}};
  }

  const Tuning& tuning_;
  Study& study_;
  std::string queue_;
  std::vector<std::string> keys_;
};

void add_apply_lines(const Job& job, const std::vector<std::string>& keys, Runner& runner,
                     Study& study) {
  const Answer answer =
      runner.try_each(1, [&](size_t) { return apply_lines(job.load().scenario, keys); })[0];
  if (answer.kind != Answer::Kind::kDone) return;
  study.own["best"]["apply"] = lines_of(answer.text);
  study.page.add_code("To apply it", answer.text, false);
  study.conclusion = "These apply it. The result is modelled, so try it on a few hosts first.\n\n" +
                     answer.text + "\n";
}

}  // namespace

Study tune(const StudyOptions& options, Runner& runner) {
  Tuning tuning(options, runner);
  prepare_study_folder(options);
  tuning.search();
  tuning.confirm();

  const Attempt& baseline = tuning.attempts()[0];
  Study study(
      "tune",
      fmt::format("Tuning of {}{}", file_name_of(options),
                  options.more_files.empty() ? "" : " and others"),
      fmt::format("{} {}{}{}: tried {} on {}.", tuning.minimizes() ? "Minimize" : "Maximize",
                  tuning.metric(), options.requirements.empty() ? "" : " with ",
                  fmt::join(options.requirements, " and "),
                  count_of(std::ssize(tuning.attempts()) - 1, "setting"),
                  seeds_text(baseline.first_seed, baseline.seeds)));
  study.own["best"] = nullptr;
  if (!tuning.given_up().empty())
    study.findings.push_back(unequal_work(tuning.given_up(), tuning.metric()));
  const auto keep_runs = [&](const Attempt& each) {
    study.runs.insert(study.runs.end(), each.runs.begin(), each.runs.end());
  };
  std::ranges::for_each(tuning.attempts(), keep_runs);
  for (const Confirmation& each : tuning.confirmations()) {
    keep_runs(each.baseline);
    keep_runs(each.tuned);
  }
  TuneReport report(tuning, study);
  if (!tuning.confirmations().empty()) {
    const Confirmation& last = tuning.confirmations().back();
    const WinnerTrial trial =
        last.tuned.is_feasible() ? try_winner(tuning, last, runner) : WinnerTrial();
    report.describe_winner(last, trial.objection);
    study.runs.insert(study.runs.end(), trial.runs.begin(), trial.runs.end());
    study.findings.insert(study.findings.end(), trial.findings.begin(), trial.findings.end());
    study.add_table(
        "In the standard suite", trial.table,
        "From the scenario's own settings to the winner's, on its devices and at its speed.",
        trial.marks);
    if (last.tuned.is_feasible() && trial.objection.empty())
      add_apply_lines(tuning.job_of(last.tuned.values), report.keys(), runner, study);
  } else if (!runner.is_interrupted()) {
    report.describe_failure();
  }
  report.describe_trade_off();
  check_signal(study);
  return study;
}

}  // namespace rocelab
