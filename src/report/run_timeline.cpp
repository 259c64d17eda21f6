#include "report/run_timeline.h"

#include <fmt/format.h>

#include <functional>

#include "core/text.h"
#include "core/unit_text.h"
#include "report/charts.h"
#include "report/metric_labels.h"
#include "report/skip_report.h"

namespace rocelab {
namespace {

constexpr int kShortChart = 100;

class RunCharts {
 public:
  RunCharts(const Topology& topology, const Results& results)
      : topology_(topology), results_(results), series_(*results.series) {}

  Json goodput() const {
    Json chart = time_chart("Goodput of all flows",
                            rate_view("counted when it is acknowledged",
                                      listed(line("Acknowledged", series_.signals.acked))));
    chart["key"] = "goodput_gbps";
    chart["height"] = kShortChart;
    return chart;
  }

  Json rates() const {
    const auto view = [&](const char* name, const auto& part) {
      return rate_view(name, flow_lines(part));
    };
    const bool has_resent = results_.totals.retransmitted_packets > 0;
    Json chart = time_chart("Rate of each flow",
                            view(has_resent ? "Payload sent, new or again" : "Payload sent",
                                 [](const FlowTrack& track) {
                                   Timeline all = track.sent();
                                   all.add_all(track.resent());
                                   return all;
                                 }));
    Json& views = chart["views"];
    if (has_resent) {
      views.push_back(view("New payload", &FlowTrack::sent));
      views.push_back(view("Payload sent again", &FlowTrack::resent));
    }
    views.push_back(view_of("The controller's limit", "Gb/s", 1e-9, flow_lines(&FlowTrack::rate)));
    return chart;
  }

  Json rtts() const {
    return time_chart("RTT of each flow", rtt_view("", flow_lines(&FlowTrack::rtt)));
  }

  Json queues() const {
    Json chart = time_chart("Queue depth", queue_view(series_.queues[0]));
    chart["key"] = "queue_bytes";
    for (const QueueSeries& queue : std::span(series_.queues).subspan(1))
      chart["views"].push_back(queue_view(queue));
    return chart;
  }

  Json counts(const std::string& key, const Timeline& timeline) const {
    Json view = view_of("", "", 1, listed(line(metric_label(key), timeline)));
    view["counts"] = true;
    Json chart = time_chart(metric_label(key), std::move(view));
    chart["key"] = key;
    chart["height"] = kShortChart;
    return chart;
  }

 private:
  static Json sparse_line(const std::string& name, const TimeGrid& grid,
                          const std::vector<Timeline::Entry>& entries) {
    Json::array_t skips;
    Json::array_t values;
    int64_t next = 0;
    for (const auto& [bucket, value] : entries) {
      skips.emplace_back(bucket - std::exchange(next, bucket + 1));
      values.emplace_back(value);
    }
    Json line{{"name", name}, {"start", grid.origin.ns()}, {"step", grid.width.ns()}};
    line["skips"] = std::move(skips);
    line["values"] = std::move(values);
    return line;
  }

  // A line ends with its last entry, so that must be in the bucket at which it is to end.
  static void extend_to(int64_t last, Timeline::Keeps keeps,
                        std::vector<Timeline::Entry>& entries) {
    if (entries.back().bucket < last)
      entries.push_back({last, keeps == Timeline::Keeps::kPeak ? entries.back().value : 0});
  }

  int64_t last_bucket(const Timeline& timeline) const {
    return static_cast<int64_t>(timeline.grid().index_of(results_.end - 1_ps));
  }

  // Over the whole run.
  Json line(const std::string& name, const Timeline& timeline) const {
    std::vector<Timeline::Entry> entries = timeline.entries_before(results_.end);
    if (entries.empty() || entries[0].bucket > 0) entries.insert(entries.begin(), {0, 0});
    extend_to(last_bucket(timeline), timeline.keeps(), entries);
    return sparse_line(name, timeline.grid(), entries);
  }

  // From its first value that is not zero to its last.
  Json trimmed_line(const std::string& name, const Timeline& timeline) const {
    std::vector<Timeline::Entry> entries = timeline.entries_before(results_.end);
    if (!entries.empty() && timeline.keeps() == Timeline::Keeps::kPeak) {
      const bool has_ended = entries.back().value == 0;
      const int64_t last = has_ended ? entries.back().bucket - 1 : last_bucket(timeline);
      if (has_ended) entries.pop_back();
      extend_to(last, timeline.keeps(), entries);
    }
    return sparse_line(name, timeline.grid(), entries);
  }

  Json flow_lines(const std::function<Timeline(const FlowTrack&)>& part) const {
    Json lines = Json::array();
    for (const FlowSeries& flow : series_.flows) {
      const FlowSpec& spec = results_.flows[flow.flow].spec;
      lines.push_back(
          trimmed_line(fmt::format("{}: {} to {}", flow.flow, topology_.node(spec.source).name,
                                   topology_.node(spec.destination).name),
                       part(flow.track)));
    }
    return lines;
  }

  Json queue_view(const QueueSeries& queue) const {
    const std::string name =
        fmt::format("{}, queue {}", topology_.place_name(queue.port), queue.index);
    Json view = depth_view(name, listed(line(name, queue.timeline)),
                           Bytes::from(std::ranges::max(queue.depth)));
    const auto add = [&](const std::string& level, const char* kind, std::optional<Bytes> value,
                         Bytes stated) {
      if (!value) return;
      view["levels"].push_back(
          {{"name", level}, {"kind", kind}, {"value", value->count()}, {"label", rounded(stated)}});
    };
    const QosCounters row = results_.port(queue.port).row(queue.index);
    add("ECN min", "mark", queue.ecn_min, row.ecn.min);
    add("ECN max", "mark", queue.ecn_max, row.ecn.max);
    add("Drop", "drop", queue.drop, row.queue_fill.threshold);
    view["note"] =
        "Thresholds count whole cells, so each line is drawn at the bytes of frames that reach it.";
    if (const std::optional<GroupLimit>& limit = queue.ingress) {
      add(fmt::format("{}{}", limit->pauses ? "Pause" : "Ingress drop",
                      limit->feeders > 1 ? ", for each port" : ""),
          limit->pauses ? "pause" : "drop", limit->level,
          results_.port(limit->port).row(limit->group).group_fill.threshold);
      view["note"] = fmt::format(
          "{} The {} level is that of group {} of {}, {}.", view["note"].get<std::string>(),
          limit->pauses ? "pause" : "ingress drop", limit->group, topology_.place_name(limit->port),
          limit->feeders == 1 ? "which fills this queue"
                              : fmt::format("the closest to its limit of {} that fill this queue",
                                            count_of(limit->feeders, "group")));
    }
    return view;
  }

  const Topology& topology_;
  const Results& results_;
  const Series& series_;
};

}  // namespace

Json run_timeline(const Topology& topology, const Results& results,
                  const std::vector<Moment>& moments) {
  const Series& series = *results.series;
  const RunCharts make(topology, results);
  Json charts = listed(make.goodput());
  if (!series.flows.empty()) {
    charts.push_back(make.rates());
    charts.push_back(make.rtts());
  }
  if (!series.queues.empty()) charts.push_back(make.queues());
  std::vector<std::string> absent;
  for (const auto& [key, part] : {std::pair("drops", &Signals::drops),
                                  {"retransmitted_packets", &Signals::resent},
                                  {"pause_frames", &Signals::pauses},
                                  {"ecn_marks", &Signals::marks},
                                  {"cnps", &Signals::cnps}}) {
    if ((series.signals.*part).entries_before(results.end).empty()) {
      absent.push_back(metric_label(key));
    } else {
      charts.push_back(make.counts(key, series.signals.*part));
    }
  }
  std::vector<std::string> notes;
  if (series.flows.size() < results.flows.size()) {
    notes.push_back(fmt::format("{} of the {} flows are drawn; series.flows chooses others.",
                                series.flows.size(), fmt::group_digits(results.flows.size())));
  }
  if (results.skipping.exact_hops > 0)
    notes.emplace_back("Where the fabric repeated itself, the curves are drawn evenly.");
  if (!absent.empty())
    notes.push_back(fmt::format("None in this run: {}.", fmt::join(absent, ", ")));
  Json block{{"type", "timeline"},
             {"title", "Over time"},
             {"from", results.start.ns()},
             {"to", std::max(results.end.ns(), results.start.ns() + 1)},
             {"step", series.grid.width.ns()},
             {"moments", moments_json(moments, results)},
             {"skipped", skipped_stretches_json(results)},
             {"note", fmt::to_string(fmt::join(notes, " "))}};
  block["charts"] = std::move(charts);
  return block;
}

}  // namespace rocelab
