#include "report/charts.h"

#include <fmt/format.h>

#include "core/unit_text.h"

namespace rocelab {
namespace {

constexpr int kTall = 170;
constexpr int kShort = 100;

Json line_of(const std::string& name, Time start, Duration step, std::span<const int64_t> samples) {
  Json line{{"name", name}, {"start", start.ns()}, {"step", step.ns()}};
  line["values"] = Json::array_t(samples.begin(), samples.end());
  return line;
}

bool has_any(const Samples& samples) {
  return std::ranges::any_of(samples, [](int64_t sample) { return sample != 0; });
}

// Braces would copy every value of a list that is put in them.
Json listed(Json item) {
  Json list = Json::array();
  list.push_back(std::move(item));
  return list;
}

Json view_of(const std::string& name, std::string_view unit, double scale, Json lines) {
  Json view{{"name", name}, {"unit", unit}, {"scale", scale}};
  view["series"] = std::move(lines);
  return view;
}

Json chart_of(std::string_view title, int height, Json views) {
  Json chart{{"title", title}, {"height", height}};
  chart["views"] = std::move(views);
  return chart;
}

Json flow_lines(const Topology& topology, const Results& results, Samples FlowSeries::*part) {
  Json lines = Json::array();
  for (const FlowSeries& flow : results.series->flows) {
    const FlowSpec& spec = results.flows[flow.flow].spec;
    lines.push_back(
        trimmed_line(fmt::format("{}: {} to {}", flow.flow, topology.node(spec.source).name,
                                 topology.node(spec.destination).name),
                     results.series->grid, flow.*part));
  }
  return lines;
}

void add_flow_charts(const Topology& topology, const Results& results, Json& charts) {
  Json rates = listed(rate_view("Payload sent", flow_lines(topology, results, &FlowSeries::sent)));
  rates.push_back(view_of("The controller's limit", "Gb/s", 1e-9,
                          flow_lines(topology, results, &FlowSeries::rate)));
  charts.push_back(chart_of("Rate of each flow", kTall, std::move(rates)));
  charts.push_back(time_chart("RTT of each flow",
                              rtt_view("", flow_lines(topology, results, &FlowSeries::rtt))));
}

Json queue_views(const Topology& topology, const Series& series) {
  Json views = Json::array();
  for (const QueueSeries& queue : series.queues) {
    const std::string name =
        fmt::format("{}, queue {}", topology.place_name(queue.port), queue.index);
    Json view = depth_view(name, listed(whole_line(name, series.grid, queue.depth)),
                           Bytes::from(std::ranges::max(queue.depth)));
    for (const auto& [level, value] : {std::pair("ECN min", queue.ecn_min),
                                       {"ECN max", queue.ecn_max},
                                       {"pause, for each ingress port", queue.pause},
                                       {"drop", queue.drop}}) {
      if (value) view["levels"].push_back({{"name", level}, {"value", value->count()}});
    }
    views.push_back(std::move(view));
  }
  return views;
}

}  // namespace

Json whole_line(const std::string& name, const TimeGrid& grid, const Samples& samples) {
  return line_of(name, grid.origin, grid.width, samples);
}

Json trimmed_line(const std::string& name, const TimeGrid& grid, const Samples& samples) {
  size_t first = 0;
  size_t end = samples.size();
  while (first < end && samples[first] == 0) ++first;
  while (first < end && samples[end - 1] == 0) --end;
  return line_of(name, grid.start_of(first), grid.width,
                 std::span(samples).subspan(first, end - first));
}

Json rate_view(const std::string& name, Json lines) {
  for (Json& line : lines) line["per_ns"] = true;
  Json view = view_of(name, "Gb/s", 8, std::move(lines));
  view["averaged"] = true;
  return view;
}

Json rtt_view(const std::string& name, Json lines) {
  Json view = view_of(name, "µs", 1e-3, std::move(lines));
  view["gaps"] = true;
  return view;
}

Json depth_view(const std::string& name, Json lines, Bytes deepest) {
  const bool is_deep = deepest >= 2_MB;
  return view_of(name, is_deep ? "MB" : "KB", is_deep ? 1e-6 : 1e-3, std::move(lines));
}

Json time_chart(std::string_view title, Json view) {
  return chart_of(title, kTall, listed(std::move(view)));
}

Json slowdown_by_size(const Results& results, const std::vector<size_t>& percents) {
  constexpr size_t kMostGroups = 20;
  constexpr size_t kLeastGroup = 10;
  std::vector<std::pair<Bytes, double>> flows;
  for (const FlowResult& flow : results.flows) {
    if (flow.finished()) flows.emplace_back(flow.spec.size, flow.slowdown());
  }
  std::ranges::sort(flows, {}, &std::pair<Bytes, double>::first);
  const size_t wanted =
      flows.size() <= kMostGroups ? 1 : std::max(kLeastGroup, flows.size() / kMostGroups);
  Json lines(percents.size(), Json::array());
  for (size_t first = 0, end = 0; first < flows.size(); first = end) {
    end = first + 2 * wanted > flows.size() ? flows.size() : first + wanted;
    while (end < flows.size() && flows[end].first == flows[end - 1].first) ++end;
    std::vector<double> slowdowns;
    for (size_t i = first; i < end; ++i) slowdowns.push_back(flows[i].second);
    for (size_t line = 0; line < percents.size(); ++line) {
      const auto nth =
          slowdowns.begin() + static_cast<ptrdiff_t>(slowdowns.size() * percents[line] / 100);
      std::ranges::nth_element(slowdowns, nth);
      lines[line].push_back({flows[(first + end) / 2].first.count(), *nth});
    }
  }
  return lines;
}

Json slowdown_plot(const std::string& title, Json series) {
  return {{"title", title},
          {"x", {{"label", "Flow size"}, {"log", true}, {"bytes", true}}},
          {"y", {{"label", "Slowdown (times the ideal)"}, {"log", true}}},
          {"series", std::move(series)}};
}

Json run_timeline(const Topology& topology, const Results& results) {
  const Series& series = *results.series;
  Json charts = listed(
      chart_of("Goodput of all flows", kShort,
               listed(rate_view("counted when it is acknowledged",
                                listed(whole_line("Acknowledged", series.grid, series.acked))))));
  add_flow_charts(topology, results, charts);
  if (!series.queues.empty())
    charts.push_back(chart_of("Queue depth", kTall, queue_views(topology, series)));
  std::vector<std::string_view> absent;
  for (const auto& [name, samples] : {std::pair("ECN marks", &series.marks),
                                      {"CNPs", &series.cnps},
                                      {"Pause frames", &series.pauses},
                                      {"Drops", &series.drops}}) {
    if (has_any(*samples)) {
      charts.push_back(chart_of(name, kShort,
                                listed(view_of("", "per " + rounded(series.grid.width), 1,
                                               listed(whole_line(name, series.grid, *samples))))));
    } else {
      absent.emplace_back(name);
    }
  }
  std::string note =
      fmt::format("Queue depth and RTT are the highest in each {}.", rounded(series.grid.width));
  if (series.flows.size() < results.flows.size()) {
    note += fmt::format(" {} of the {} flows are drawn; series.flows chooses others.",
                        series.flows.size(), fmt::group_digits(results.flows.size()));
  }
  if (!absent.empty()) note += fmt::format(" None in this run: {}.", fmt::join(absent, ", "));
  Json block{{"type", "timeline"},
             {"title", "Over time"},
             {"from", results.start.ns()},
             {"to", std::max(results.end.ns(), results.start.ns() + 1)},
             {"note", note}};
  block["charts"] = std::move(charts);
  return block;
}

}  // namespace rocelab
