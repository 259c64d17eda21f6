// rocelab compare: several controllers or settings, on the same traffic and seeds.
#include <fmt/format.h>

#include "core/finding_list.h"
#include "core/text.h"
#include "evaluate/approximate_runs.h"
#include "evaluate/grid.h"
#include "evaluate/ranking.h"
#include "evaluate/study_files.h"
#include "report/charts.h"

namespace rocelab {
namespace {

constexpr size_t kComparedSeeds = 5;
constexpr size_t kMostCompared = 32;

// A terminal has each metric at the side of its rows, and a page, which may be narrow, above them.
void add_comparison_table(const Contenders& all, const std::vector<std::string>& metrics,
                          Study& study) {
  Rows wide{{"Metric", "With", "Mean", "Against " + all[0].label, "Rank"}};
  Rows narrow{{wide[0].begin() + 1, wide[0].end()}};
  std::vector<RowMark> marks;
  for (const std::string& metric : metrics) {
    const Ranking ranking(all, metric);
    const std::array<std::string, 2> heading{metric_label_with_key(metric), direction_text(metric)};
    narrow.push_back({heading[0] + (heading[1].empty() ? "" : ": ") + heading[1], "", "", ""});
    marks.push_back(RowMark::kSection);
    for (size_t i = 0; i < all.size(); ++i) {
      const bool is_out = !ranking.why_out(i).empty();
      const bool is_best = ranking.winner() == i;
      wide.push_back({i < heading.size() ? heading[i] : "", all[i].label,
                      figure_text(all[i].runs, metric),
                      i == 0 ? "" : difference_text(all[i].runs, all[0].runs, metric),
                      is_best  ? "best"
                      : is_out ? "not ranked"
                               : ""});
      narrow.emplace_back(wide.back().begin() + 1, wide.back().end());
      marks.push_back(is_best ? RowMark::kBest : RowMark::kNone);
    }
  }
  if (metrics.empty()) return;
  const std::string note(
      trim("± is the 95% confidence interval over the seeds; a figure without one did not vary. "
           "Differences are taken seed by seed. " +
           approximate_runs_note(study.runs)));
  study.text += "\n" + terminal_table(wide) + "\n" + terminal_paragraph(note);
  study.page.add_table("The comparison", narrow, note, marks);
}

Json figure_json(Runs runs, const std::string& metric) {
  if (const std::optional<Estimate> estimate = estimate_of(runs, metric))
    return estimate_json(estimate);
  Json figure{{"mean", nullptr}, {"margin", nullptr}, {"runs_without", runs_without(runs, metric)}};
  if (const std::optional<double> least = least_mean_of(runs, metric)) figure["at_least"] = *least;
  return figure;
}

// Returns its JSON.
Json judge_contender(const Contender& each, const Contender& first,
                     const std::vector<std::string>& metrics, Study& study) {
  Json figures = Json::object();
  std::vector<std::string> in_noise;
  bool differs = false;
  bool is_complete = true;
  for (const std::string& metric : metrics) {
    Json& figure = figures[metric] = figure_json(each.runs, metric);
    const std::optional<Estimate> difference = difference_of(each.runs, first.runs, metric);
    is_complete &= difference.has_value();
    if (&each == &first || !difference) continue;
    figure["difference"] = estimate_json(difference);
    figure["within_noise"] = difference->may_be_zero();
    if (is_within_skip_error(each.runs, first.runs, metric)) figure["within_skip_error"] = true;
    differs |= !difference->may_be_zero();
    if (difference->may_be_zero() && difference->mean != 0) in_noise.push_back(metric);
  }
  study.add_findings_of(each.label, each.runs);
  study.add_missing_figures(each.label, each.runs, metrics);
  if (&each != &first && is_complete && !differs && in_noise.empty()) {
    study.findings.push_back({"within-noise", Severity::kInfo, each.label,
                              fmt::format("Every metric is the same as for {}.", first.label)});
  } else if (!in_noise.empty()) {
    study.findings.push_back(
        {"within-noise", Severity::kInfo, each.label,
         fmt::format("Its difference from {} in {} is within the noise between seeds. A larger "
                     "--seeds narrows the intervals.",
                     first.label,
                     differs || !is_complete ? some_of(in_noise, 8) : "every metric")});
  }
  return {{"label", each.label}, {"metrics", std::move(figures)}};
}

Json interval_plots(const Contenders& all, const std::vector<std::string>& metrics) {
  std::vector<std::string> labels;
  for (const Contender& each : all) labels.push_back(each.label);
  Json plots = Json::array();
  for (const std::string& metric : metrics) {
    const MetricAxis axis = axis_of(metric);
    Json series = Json::array();
    bool is_all_zero = true;
    for (const Contender& each : all) {
      Json points = Json::array();
      if (const std::optional<Estimate> value = estimate_of(each.runs, metric)) {
        points.push_back(
            {series.size(), value->mean * axis.scale, value->margin.value_or(0) * axis.scale});
        is_all_zero &= value->mean == 0;
      }
      series.push_back({{"name", each.label}, {"points", points}});
    }
    if (is_all_zero) continue;
    plots.push_back({{"title", metric_label(metric)},
                     {"subtitle", plot_subtitle(metric)},
                     {"x", {{"label", ""}, {"categories", labels}}},
                     {"y", {{"label", axis.label}, {"zero", true}}},
                     {"series", series},
                     {"keyless", true}});
  }
  return plots;
}

// What only some of the runs had bears their label.
Json first_seed_moments(const Contenders& all) {
  Json::array_t moments;
  for (const Contender& each : all) {
    for (Json moment : each.runs[0].detail["moments"]) {
      const bool is_common = std::ranges::all_of(all, [&](const Contender& other) {
        return std::ranges::count(other.runs[0].detail["moments"].get_ref<const Json::array_t&>(),
                                  moment) > 0;
      });
      if (!is_common) moment["name"] = each.label + ": " + moment["name"].get<std::string>();
      if (!is_common || &each == all.data()) moments.push_back(std::move(moment));
    }
  }
  return moments;
}

void add_first_seed_charts(const Contenders& all, Page& page) {
  Json goodputs = Json::array();
  Json depths = Json::array();
  Json slowdowns{Json::array(), Json::array()};
  Json block{{"type", "timeline"}, {"title", "Over time, on the first seed"}};
  double deepest = 0;
  bool all_finished = true;
  for (const Contender& each : all) {
    const Json& detail = each.runs[0].detail;
    if (detail.is_null()) return;
    block["from"] = std::min(block.value("from", detail["from"]), detail["from"]);
    block["to"] = std::max(block.value("to", detail["to"]), detail["to"]);
    for (const Json& stretch : detail["skipped"]) block["skipped"].push_back(stretch);
    goodputs.emplace_back(detail["acked"])["name"] = each.label;
    Json depth = detail.value("depth", whole_line("none", {}, {}));
    depth["name"] = fmt::format("{} ({})", each.label, depth["name"].get<std::string>());
    depths.push_back(std::move(depth));
    deepest = std::max(deepest, each.runs[0].metric("queue_bytes.max").value_or(0));
    // The chart has only the flows that finished.
    all_finished &= each.runs[0].metric("unfinished_flows") == 0;
    for (size_t i = 0; i < slowdowns.size(); ++i)
      slowdowns[i].push_back({{"name", each.label}, {"points", detail["slowdown"][i]}});
  }
  block["moments"] = first_seed_moments(all);
  block["charts"] = {
      time_chart("Goodput of all flows", rate_view("", goodputs)),
      time_chart("The busiest queue", depth_view("", depths, Bytes::from(std::llround(deepest))))};
  page.add(std::move(block));
  if (all_finished && slowdowns[0][0]["points"].size() > 1) {
    page.add_plots("Slowdown, on the first seed",
                   {slowdown_plot("Median", slowdowns[0]), slowdown_plot("p99", slowdowns[1])});
  }
}

}  // namespace

Study compare(const StudyOptions& options, Runner& runner) {
  const size_t seeds = options.seeds.value_or(kComparedSeeds);
  const Grid grid(base_job(options), options.controllers, options.varied, seeds);
  if (grid.size() < 2 || grid.size() > kMostCompared) {
    throw InputError(
        {"compare"},
        fmt::format("it takes 2 to {} things, and was given {}", kMostCompared, grid.size()),
        "Give --cc A --cc B, or --vary KEY=A,B. For many, use 'rocelab sweep'.");
  }
  std::vector<Job> settings;
  for (size_t point = 0; point < grid.size(); ++point) settings.push_back(grid.job_at(point));
  const Outlook outlook = runner.check(settings);
  std::vector<std::string> metrics = metrics_to_show(options.metrics, outlook.metrics);
  prepare_study_folder(options);

  std::vector<Job> jobs;
  for (const Job& job : settings) {
    add_seeds(job, outlook.seed, seeds, jobs);
    if (options.output_folder) jobs[jobs.size() - seeds].task = Job::Task::kChart;
  }
  const bool varies_traffic = std::ranges::any_of(
      grid.axes(), [](const Varied& axis) { return axis.key.starts_with("traffic"); });
  Study study(
      "compare", "Comparison on " + file_name_of(options),
      fmt::format("{} settings{}, with {}.", grid.size(),
                  varies_traffic ? "" : " on the same traffic", seeds_text(outlook.seed, seeds)));
  study.runs = runner.run(jobs);
  std::erase_if(metrics, [&](const std::string& metric) { return !is_about(study.runs, metric); });
  if (options.metrics.empty() && any_has(study.runs, "flows-cut-short"))
    metrics.emplace_back("unfinished_flows");

  Contenders all;
  for (size_t point = 0; point < grid.size(); ++point)
    all.push_back({grid.label_of(point), runs_of(study.runs, point, seeds)});
  const std::string deciding = deciding_metric(options, all, metrics, study);
  for (const Contender& each : all)
    study.own["comparison"].push_back(judge_contender(each, all[0], metrics, study));
  check_signal(study);
  Ranking(all, deciding).tell(metrics, study);
  add_comparison_table(all, metrics, study);
  study.page.add_plots("Means, with their 95% confidence intervals", interval_plots(all, metrics));
  add_first_seed_charts(all, study.page);
  return study;
}

}  // namespace rocelab
