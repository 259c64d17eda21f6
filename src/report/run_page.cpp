#include "report/run_page.h"

#include <fmt/format.h>

#include <numeric>

#include "core/text.h"
#include "core/unit_text.h"
#include "report/charts.h"
#include "report/collective_table.h"
#include "report/fabric_map.h"
#include "report/fault_cost_table.h"
#include "report/headline.h"
#include "report/job_page.h"
#include "report/metric_labels.h"
#include "report/page.h"
#include "report/run_timeline.h"

namespace rocelab {
namespace {

template <class Count>
std::string grouped(Count count) {
  return fmt::to_string(fmt::group_digits(count));
}

Figure figure_of(const std::string& key, std::string value, std::string detail,
                 bool is_bad = false) {
  return {metric_label(key), std::move(value), std::move(detail), key, is_bad};
}

std::vector<Figure> figures_of(const Topology& topology, const Results& results) {
  const Totals& totals = results.totals;
  const std::string length = rounded(results.end - results.start);
  const auto [sized, finished, lasting] = count_flows(results);
  const bool are_some_left = finished < sized;
  std::vector<Figure> figures{
      sized == 0 ? figure_of("flows.total", grouped(results.flows.size()), "for " + length)
                 : figure_of("flows.finished", grouped(finished),
                             fmt::format("of {}{}, in {}", grouped(sized),
                                         lasting > 0 ? " with a size" : "", length),
                             are_some_left),
      figure_of("goodput_gbps", rounded(totals.goodput),
                totals.fairness ? fmt::format("fairness {:.3f}", *totals.fairness) : "")};
  if (results.collectives.size() == 1) {
    const CollectiveResult& result = results.collectives[0];
    figures.push_back(figure_of("collectives.0.time_ns",
                                result.time ? rounded(*result.time) : "unfinished",
                                std::string(result.job->op_name()), !result.time));
  }
  if (const auto& slowdown = totals.slowdown) {
    figures.push_back(figure_of("slowdown.p99", fmt::format("{:.2f}", slowdown->p99),
                                fmt::format("median {:.2f}{}", slowdown->p50,
                                            are_some_left ? "; finished flows only" : "")));
  }
  if (totals.busiest_port) {
    figures.push_back(figure_of("queue_bytes.p99", rounded(totals.queue.p99),
                                "at " + topology.place_name(*totals.busiest_port)));
  }
  figures.push_back(figure_of("drops", grouped(totals.drops),
                              grouped(totals.retransmitted_packets) + " sent again",
                              totals.drops > 0));
  const int64_t paused = std::ranges::count_if(
      results.ports, [](const PortResult& port) { return !port.paused.is_zero(); });
  figures.push_back(figure_of("pause_frames", grouped(totals.pause_frames),
                              count_of(paused, "port") + " paused"));
  figures.push_back(
      figure_of("ecn_marks", grouped(totals.ecn_marks), count_of(totals.cnps, "CNP")));
  return figures;
}

Json slowdown_distribution(const Results& results) {
  constexpr size_t kMostSteps = 400;
  std::vector<double> slowdowns;
  double due = 0;  // With those that did not finish, so that the line then stops short of 100%.
  for (const FlowResult& flow : results.flows) {
    due += flow.is_sized() && flow.spec.start < results.end ? 1 : 0;
    if (flow.has_slowdown()) slowdowns.push_back(flow.slowdown());
  }
  std::ranges::sort(slowdowns);
  const size_t steps = std::min(slowdowns.size(), kMostSteps);
  Json points = Json::array();
  for (size_t step = 1; step <= steps; ++step) {
    const size_t count = slowdowns.size() * step / steps;
    points.push_back({slowdowns[count - 1], 100 * static_cast<double>(count) / due});
  }
  return {{"title", "Distribution"},
          {"x", {{"label", "Slowdown (times the ideal)"}, {"log", true}}},
          {"y", {{"label", "Flows no slower (%)"}, {"zero", true}, {"reaches", 100}}},
          {"series", {{{"name", "Flows"}, {"points", points}}}}};
}

void add_slowdowns(const Results& results, Page& page) {
  if (!results.totals.slowdown) return;
  const Json lines = slowdown_by_size(results, {50, 95, 99});
  const Json series{{{"name", "median"}, {"points", lines[0]}},
                    {{"name", "p95"}, {"points", lines[1]}},
                    {{"name", "p99"}, {"points", lines[2]}}};
  page.add_plots("Slowdown",
                 {slowdown_plot("By flow size", series), slowdown_distribution(results)},
                 "A flow's completion time, over that of the same flow alone in the fabric. Only "
                 "flows that finished are drawn.");
}

// Unfinished ones come first, and then those with the most slowdown or else the least goodput.
Rows slowest_flows(const Topology& topology, const Results& results) {
  constexpr size_t kShown = 10;
  std::vector<size_t> ids(results.flows.size());
  std::iota(ids.begin(), ids.end(), 0);
  // A lasting queue pair's goodput says only how little its job gave it to do.
  std::erase_if(ids, [&](size_t id) { return results.flows[id].spec.is_lasting; });
  const auto shown = ids.begin() + static_cast<ptrdiff_t>(std::min(ids.size(), kShown));
  std::ranges::partial_sort(ids, shown, {}, [&](size_t id) {
    const FlowResult& flow = results.flows[id];
    return std::tuple(!flow.started(), flow.finished(),
                      flow.has_slowdown() ? -flow.slowdown() : flow.goodput().gbps(), id);
  });
  ids.erase(shown, ids.end());
  Rows rows{{"Flow", "From", "To", "Size", "Took", "Slowdown", "Goodput", "CNPs", "Limited by"}};
  for (const size_t id : ids) {
    const FlowResult& flow = results.flows[id];
    if (!flow.started()) break;
    rows.push_back({std::to_string(id), topology.node(flow.spec.source).name,
                    topology.node(flow.spec.destination).name,
                    flow.is_sized() ? rounded(flow.spec.size) : "-",
                    flow.finished() ? rounded(flow.lifetime()) : "-",
                    flow.has_slowdown() ? fmt::format("{:.2f}", flow.slowdown()) : "-",
                    rounded(flow.goodput()), grouped(flow.outcome.cnps),
                    std::string(name_of(flow.outcome.limited_by))});
  }
  return rows;
}

Rows counters_of(const Results& results) {
  Rows rows{{"Controller", "Counter", "Over all NICs"}};
  for (const PccReport& report : results.controllers) {
    for (const auto& [name, total] : report.counters)
      rows.push_back({report.name, name, grouped(total)});
    for (size_t type = 0; type < kEventNames.size(); ++type) {
      const int64_t handled = report.tally.handled[type];
      if (handled > 0)
        rows.push_back(
            {report.name, fmt::format("{} events", kEventNames[type]), grouped(handled)});
    }
  }
  return rows;
}

}  // namespace

std::string run_page(const LoadedScenario& loaded, const Results& results) {
  const Topology& topology = loaded.scenario.topology;
  Page page(loaded.name,
            fmt::format("{}, digest {}", scenario_heading(loaded.scenario), results.digest));
  const Headline headline = headline_of(loaded.scenario, results);
  const std::vector<Moment> moments = moments_of(loaded.scenario, results);
  page.add_headline(headline.severity, headline.outcome, headline.reason);
  page.add_findings(results.findings);
  add_jobs(loaded.scenario, results, page);
  const bool has_fabric = used_the_fabric(results);
  if (has_fabric) {
    page.add_figures(figures_of(topology, results),
                     !results.skipping.is_approximate()
                         ? ""
                         : "These are approximate. Queues, drops, pauses and marks are scaled from "
                           "the part that was run, and have no measured error.");
  }
  if (!results.collectives.empty()) page.add_code("Collectives", collective_table(results), false);
  if (results.fault_cost) {
    page.add_table("What the faults cost", fault_cost_rows(results),
                   fault_cost_in_words(topology, results));
  }
  if (results.series && has_fabric) page.add(run_timeline(topology, results, moments));
  add_slowdowns(results, page);
  if (has_fabric) page.add(fabric_map(topology, results, moments));
  page.add_table("The slowest flows", slowest_flows(topology, results), "flows.csv has them all.");
  page.add_table("The controller's counters", counters_of(results));
  page.add_code("Resolved settings", loaded.resolved_yaml, true);
  return page.html();
}

}  // namespace rocelab
