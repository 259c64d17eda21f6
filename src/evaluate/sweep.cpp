// rocelab sweep: a run for every point of a grid.
#include <fmt/format.h>

#include <numeric>

#include "core/finding_list.h"
#include "core/text.h"
#include "evaluate/approximate_runs.h"
#include "evaluate/grid.h"
#include "evaluate/ranking.h"
#include "evaluate/study_files.h"

namespace rocelab {
namespace {

constexpr size_t kMostLines = 12;
constexpr size_t kMostRowsShown = 200;

// Points that differ only in their seed are one setting.
class SweptSettings {
 public:
  SweptSettings(const Grid& grid, Runs all, size_t seeds) {
    std::map<std::string, size_t> known;
    for (size_t point = 0; point < grid.size(); ++point) {
      const auto [entry, is_new] = known.try_emplace(grid.label_of(point, false), known.size());
      if (is_new) {
        contenders_.push_back({entry->first, {}});
        pooled_.emplace_back();
      }
      std::ranges::copy(runs_of(all, point, seeds), std::back_inserter(pooled_[entry->second]));
      of_point_.push_back(entry->second);
    }
    // A value that was listed twice has its runs twice.
    const size_t each = std::ranges::min(pooled_, {}, &std::vector<RunRecord>::size).size();
    for (size_t i = 0; i < pooled_.size(); ++i) contenders_[i].runs = Runs(pooled_[i]).first(each);
  }

  const Contenders& contenders() const { return contenders_; }
  size_t of_point(size_t point) const { return of_point_[point]; }

 private:
  std::vector<std::vector<RunRecord>> pooled_;
  Contenders contenders_;
  std::vector<size_t> of_point_;
};

std::string status_of_point(Runs runs) {
  if (!std::ranges::all_of(runs, &RunRecord::ran)) return "failed";
  if (std::ranges::any_of(runs, &RunRecord::has_error)) return "error";
  const bool is_done =
      !(mean_of(runs, "unfinished_flows") > 0 || mean_of(runs, "unfinished_jobs") > 0);
  return is_done ? "ok" : "unfinished";
}

void add_sweep_table(const Grid& grid, size_t seeds, const std::vector<std::string>& metrics,
                     const std::function<bool(size_t)>& is_best, Study& study) {
  // The names, keys and directions are three rows, or the terminal would be too narrow.
  Rows rows(3, std::vector<std::string>(grid.axes().size()));
  std::ranges::transform(grid.axes(), rows[0].begin(), &Varied::key);
  for (const std::string& metric : metrics) {
    rows[0].push_back(metric_label(metric));
    rows[1].push_back(rows[0].back() == metric ? "" : metric);
    rows[2].push_back(direction_text(metric));
  }
  for (auto& row : rows) row.emplace_back(&row == rows.data() ? "status" : "");
  std::vector marks(2, RowMark::kSubheading);
  for (size_t point = 0; point < grid.size(); ++point) {
    const Runs runs = runs_of(study.runs, point, seeds);
    if (!std::ranges::all_of(runs, &RunRecord::was_reached)) continue;
    if (point >= kMostRowsShown && !is_best(point)) continue;
    std::vector<std::string>& row = rows.emplace_back();
    for (size_t axis = 0; axis < grid.axes().size(); ++axis)
      row.push_back(grid.axes()[axis].values[grid.value_at(point, axis)]);
    for (const std::string& metric : metrics) {
      const std::optional<double> mean = mean_of(runs, metric);
      row.push_back(mean ? metric_text(metric, mean) : figure_text(runs, metric));
    }
    const std::string status = status_of_point(runs);
    row.push_back(is_best(point) ? status + ", best" : status);
    marks.push_back(is_best(point)   ? RowMark::kBest
                    : status == "ok" ? RowMark::kNone
                                     : RowMark::kBad);
  }
  const std::string left_out =
      grid.size() > kMostRowsShown
          ? fmt::format("These are the first {}, and the best. With -o, runs.csv has all.",
                        kMostRowsShown)
          : "";
  study.add_table("Runs", rows,
                  std::string(trim(left_out + " " + approximate_runs_note(study.runs))), marks);
}

// The longest axis goes across, and the next has a line for each value. The rest are averaged.
class SweepPlots {
 public:
  SweepPlots(const Grid& grid, Runs runs, size_t seeds) : grid_(grid), runs_(runs), seeds_(seeds) {
    std::vector<size_t> order(grid.axes().size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t axis) {
      return std::pair(grid.axes()[axis].key != "seed", length_of(axis));
    });
    across_ = order[0];
    for (const size_t axis : std::span(order).subspan(1)) {
      if (length_of(axis) == 1) continue;
      if (!lines_ && length_of(axis) <= kMostLines && grid.axes()[axis].key != "seed") {
        lines_ = axis;
      } else {
        averaged_.push_back(grid.axes()[axis].key);
      }
    }
  }

  std::string note() const {
    if (!averaged_.empty())
      return fmt::format("Each point is the mean over {}.", some_of(averaged_));
    return seeds_ > 1 ? "Bars are 95% confidence intervals over the seeds." : "";
  }

  Json plot(const std::string& metric) const {
    const MetricAxis axis = axis_of(metric);
    std::map<std::pair<size_t, size_t>, std::vector<double>> samples;
    std::set<std::pair<size_t, size_t>> lacking;  // A mean of the rest would flatter them.
    for (size_t i = 0; i < runs_.size(); ++i) {
      const size_t point = i / seeds_;
      const std::pair place(lines_ ? grid_.value_at(point, *lines_) : 0,
                            grid_.value_at(point, across_));
      const std::optional<double> value = runs_[i].metric(metric);
      if (value) samples[place].push_back(*value * axis.scale);
      if (!value) lacking.insert(place);
    }
    for (const auto& place : lacking) samples.erase(place);
    Json series = Json::array();
    for (size_t line = 0; line < (lines_ ? length_of(*lines_) : 1); ++line) {
      const Varied* const by = lines_ ? &grid_.axes()[*lines_] : nullptr;
      series.push_back(
          {{"name",
            by == nullptr ? metric : fmt::format("{}={}", short_key(by->key), by->values[line])},
           {"points", Json::array()}});
    }
    for (const auto& [place, values] : samples) {
      const Estimate value = estimate_of(values).value_or(Estimate());
      series[place.first]["points"].push_back(
          {place.second, value.mean, averaged_.empty() ? value.margin.value_or(0) : 0});
    }
    const Varied& across = grid_.axes()[across_];
    return {{"title", metric_label(metric)},
            {"subtitle", plot_subtitle(metric)},
            {"x", {{"label", across.key}, {"categories", across.values}}},
            {"y", {{"label", axis.label}}},
            {"series", series}};
  }

 private:
  size_t length_of(size_t axis) const { return grid_.axes()[axis].values.size(); }

  const Grid& grid_;
  Runs runs_;
  size_t seeds_;
  size_t across_ = 0;
  std::optional<size_t> lines_;
  std::vector<std::string> averaged_;
};

void add_sweep_findings(const Grid& grid, size_t seeds, const Contenders& settings,
                        const std::vector<std::string>& metrics, Study& study) {
  for (size_t point = 0; point < grid.size(); ++point)
    study.add_findings_of(grid.label_of(point), runs_of(study.runs, point, seeds));
  for (const Contender& each : settings) study.add_missing_figures(each.label, each.runs, metrics);
  FindingList fewer;
  for (Finding& finding : study.findings) fewer.add(std::move(finding));
  study.findings = fewer.take();
  check_signal(study);
}

}  // namespace

Study sweep(const StudyOptions& options, Runner& runner) {
  const size_t seeds = options.seeds.value_or(1);
  Job base = base_job(options);
  if (options.output_folder)
    base.store = std::filesystem::absolute(*options.output_folder) / "runs";
  const Grid grid(base, options.controllers, options.varied, seeds);
  if (grid.axes().empty())
    throw InputError({"sweep"}, "nothing varies", "Add --vary KEY=V1,V2, or --cc A --cc B.");
  const Outlook outlook = grid.check(runner);
  std::vector<std::string> metrics = metrics_to_show(options.metrics, outlook.metrics);
  prepare_study_folder(options);
  if (options.output_folder) prepare_run_store(base.store);

  std::vector<Job> jobs;
  for (size_t point = 0; point < grid.size(); ++point) {
    if (seeds == 1) {
      jobs.push_back(grid.job_at(point));
    } else {
      add_seeds(grid.job_at(point), outlook.seed, seeds, jobs);
    }
  }
  Study study("sweep", "Sweep of " + file_name_of(options),
              fmt::format("{}{}.", count_of(static_cast<int64_t>(grid.size()), "setting"),
                          seeds > 1 ? ", as means over " + seeds_text(outlook.seed, seeds) : ""));
  study.runs = runner.run(jobs);
  const int64_t resumed = std::ranges::count_if(study.runs, &RunRecord::is_resumed);
  study.own = {{"planned", jobs.size()}, {"resumed", resumed}};
  if (resumed > 0)
    study.conclusion = fmt::format("Resumed {} from before.\n", count_of(resumed, "run"));
  std::erase_if(metrics, [&](const std::string& metric) { return !is_about(study.runs, metric); });
  const SweptSettings settings(grid, study.runs, seeds);
  add_sweep_findings(grid, seeds, settings.contenders(), metrics, study);
  const std::string deciding = deciding_metric(options, settings.contenders(), metrics, study);
  const Ranking ranking(settings.contenders(), deciding);
  const bool is_a_contest = settings.contenders().size() > 1;
  if (is_a_contest) {
    ranking.tell(metrics, study);
  } else {
    const Runs runs = settings.contenders()[0].runs;
    study.add_answer(
        ranking.why_out(0).empty(),
        fmt::format("Over {} of one setting, {} is {}.", count_of(std::ssize(runs), "run"),
                    metric_in_words(deciding), figure_text(runs, deciding)),
        ranking.why_out(0).empty() ? "" : fmt::format("It {}.", ranking.why_out(0)));
  }

  const SweepPlots plotter(grid, study.runs, seeds);
  Json plots = Json::array();
  for (const std::string& metric : metrics) {
    if (std::ranges::any_of(
            study.runs, [&](const RunRecord& run) { return run.metric(metric).value_or(0) != 0; }))
      plots.push_back(plotter.plot(metric));
  }
  study.page.add_plots("Plots", std::move(plots), plotter.note());
  std::erase_if(metrics, [&](const std::string& metric) {
    return options.metrics.empty() &&
           (metric == "fairness" || metric.ends_with(".p50") || metric.ends_with(".mean") ||
            metric.ends_with(".exposed_ns"));
  });
  const std::optional<size_t> winner = is_a_contest ? ranking.winner() : std::nullopt;
  add_sweep_table(
      grid, seeds, metrics, [&](size_t point) { return winner == settings.of_point(point); },
      study);
  return study;
}

}  // namespace rocelab
