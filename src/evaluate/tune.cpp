// rocelab tune: says what the search found, how sure that is, and how to apply it.
#include <fmt/format.h>

#include "core/text.h"
#include "evaluate/apply_lines.h"
#include "evaluate/grid.h"
#include "evaluate/tuning.h"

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
    if (nearest == nullptr) {
      study_.add_findings_of(label_of(tuning_.attempts().back()), tuning_.attempts().back().runs);
      study_.findings.push_back(
          {"nothing-measured", Severity::kError, "tune",
           fmt::format("No setting gave {} from runs without an error. Try one with 'rocelab run'.",
                       tuning_.metric())});
      return;
    }
    study_.own["nearest_miss"] = {{"settings", tuning_.job_of(nearest->values).settings},
                                  {"misses", nearest->misses}};
    study_.findings.push_back(
        {"constraints-unmet", Severity::kError, "tune",
         fmt::format("No setting met the requirements. The nearest miss is {}, which fails {}. "
                     "Loosen that, widen the ranges, or raise --budget.",
                     label_of(*nearest), fmt::join(nearest->misses, " and "))});
  }

  void describe_winner(const Confirmation& last) {
    const auto& [baseline, tuned] = last;
    const std::string& metric = tuning_.metric();
    const std::string seeds = seeds_text(tuned.first_seed, tuned.runs.size());
    const std::optional<Estimate> change = difference_of(tuned.runs, baseline.runs, metric);
    const bool is_better =
        change && !change->may_be_zero() && (change->mean < 0) == tuning_.minimizes();
    const bool is_confirmed = tuned.is_feasible() && (is_better || !baseline.is_feasible());
    study_.own["best"] = {{"settings", tuning_.job_of(tuned.values).settings},
                          {"confirmed", is_confirmed},
                          {"baseline", estimate_json(estimate_of(baseline.runs, metric))},
                          {"tuned", estimate_json(estimate_of(tuned.runs, metric))},
                          {"difference", estimate_json(change)}};
    study_.add_findings_of("the best setting", tuned.runs);
    if (!tuned.is_feasible()) {
      study_.findings.push_back(
          {"not-confirmed", Severity::kError, "tune",
           fmt::format("On fresh seeds the best setting {}. Search on more with --seeds.",
                       tuned.objective ? fmt::format("fails {}", fmt::join(tuned.misses, " and "))
                                       : "has an error")});
    } else if (!is_confirmed) {
      study_.findings.push_back({"no-improvement", Severity::kWarning, "tune",
                                 "On fresh seeds the best setting is not clearly better than the "
                                 "scenario as it is. Keep that, or search other keys."});
    }
    const std::string outcome =
        fmt::format("On fresh {}, {} goes from {} to {}: {}.", seeds, metric,
                    metric_text(metric, mean_of(baseline.runs, metric)),
                    metric_text(metric, mean_of(tuned.runs, metric)),
                    difference_text(tuned.runs, baseline.runs, metric));
    study_.page.add_verdict(is_confirmed, outcome, "The best is " + label_of(tuned));
    study_.text +=
        "\n" + terminal_paragraph(fmt::format("The best is {}. {}", label_of(tuned), outcome));
    study_.add_table("On fresh seeds", confirmation_table(last));
  }

  void describe_trade_off() {
    const std::vector<const Attempt*> front = pareto_front();
    Rows rows{{kThroughput, queue_, "meets all"}};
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
      listed.push_back({{"settings", tuning_.job_of(each->values).settings},
                        {kThroughput, throughput_of(*each)},
                        {queue_, queue_of(*each)},
                        {"feasible", each->is_feasible()}});
    }
    study_.page.add_plots("The search", {trade_off_plot(front), progress_plot()},
                          "On the seeds that were searched. Point at a dot for its setting.");
    study_.add_table("Throughput against queue", rows,
                     "That is the trade-off on the searched seeds: no setting tried gave both more "
                     "throughput and less queue than one of these.");
  }

  const std::vector<std::string>& keys() const { return keys_; }

 private:
  static constexpr const char* kThroughput = "goodput_gbps";

  static double throughput_of(const Attempt& each) {
    return mean_of(each.runs, kThroughput).value_or(0);
  }
  double queue_of(const Attempt& each) const { return mean_of(each.runs, queue_).value_or(0); }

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
    Rows rows{{"Metric", "As it is", "Tuned", "Change"}};
    for (const std::string& metric : metrics) {
      const bool is_shown =
          std::ranges::any_of(rows, [&](const auto& row) { return row[0] == metric; });
      if (is_shown || !mean_of(last.tuned.runs, metric)) continue;
      rows.push_back({metric, estimate_text(metric, estimate_of(last.baseline.runs, metric)),
                      estimate_text(metric, estimate_of(last.tuned.runs, metric)),
                      difference_text(last.tuned.runs, last.baseline.runs, metric)});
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
            {"x", {{"label", queue_}, {"log", true}, {"bytes", true}}},
            {"y", {{"label", "Goodput (Gb/s)"}}},
            {"series", series}};
  }

  Json progress_plot() const {
    const MetricAxis axis = axis_of(tuning_.metric());
    return {{"title", tuning_.metric()},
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
  prepare_output(options);
  tuning.search();
  tuning.confirm();

  const Attempt& baseline = tuning.attempts()[0];
  Study study(
      "tune", "Tuning of " + file_name_of(options),
      fmt::format("{} {}{}{}: tried {} on {}.", tuning.minimizes() ? "Minimize" : "Maximize",
                  tuning.metric(), options.requirements.empty() ? "" : " with ",
                  fmt::join(options.requirements, " and "),
                  count_of(std::ssize(tuning.attempts()) - 1, "setting"),
                  seeds_text(baseline.first_seed, baseline.runs.size())));
  study.own["best"] = nullptr;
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
    report.describe_winner(last);
    if (last.tuned.is_feasible())
      add_apply_lines(tuning.job_of(last.tuned.values), report.keys(), runner, study);
  } else if (!runner.is_interrupted()) {
    report.describe_failure();
  }
  report.describe_trade_off();
  check_signal(study);
  return study;
}

}  // namespace rocelab
