#include "report/summary.h"

#include <cmath>
#include <ctime>

#include "core/build_id.h"
#include "report/collective_table.h"
#include "report/fault_cost_table.h"
#include "report/findings_json.h"
#include "report/job_summary.h"
#include "report/skip_report.h"
#include "run/diagnose.h"

namespace rocelab {
namespace {

constexpr int kFormat = 1;
constexpr std::array kEndings{"flows-over", "stop", "stalled", "interrupted", "controller-fault"};

double tidy(double value) { return std::round(value * 1e6) / 1e6; }

Json slowdown_of(const std::optional<Percentiles>& slowdown) {
  if (!slowdown) return {{"p50", nullptr}, {"p95", nullptr}, {"p99", nullptr}};
  const auto finite = [](double value) { return std::isinf(value) ? Json() : Json(tidy(value)); };
  return {{"p50", finite(slowdown->p50)},
          {"p95", finite(slowdown->p95)},
          {"p99", finite(slowdown->p99)}};
}

Json slowdown_bounds_of(const Totals& totals) {
  if (!totals.slowdown_bounds) return nullptr;
  return {{"at_least", slowdown_of(totals.slowdown_bounds->first)},
          {"at_most", slowdown_of(totals.slowdown_bounds->second)}};
}

Json closest_json(const std::optional<Closest>& closest, const Topology& topology) {
  if (!closest) return nullptr;
  return {{"where", topology.place_name(closest->port)},
          {closest->is_ingress ? "group" : "queue", closest->index},
          {"peak_bytes", closest->fill.peak.count()},
          {"threshold_bytes", closest->fill.threshold.count()}};
}

Json background_json(const std::optional<BackgroundTotals>& background) {
  if (!background) return nullptr;
  return {{"sent_bytes", background->sent.count()},
          {"delivered_bytes", background->delivered.count()}};
}

Json collectives_of(const Results& results) {
  Json list = Json::array();
  for (const CollectiveResult& result : results.collectives) {
    const Collective& job = *result.job;
    const auto if_finished = [&](Json figure) { return result.time ? std::move(figure) : Json(); };
    list.push_back({{"op", job.op_name()},
                    {"algorithm", job.method_name()},
                    {"ranks", job.hosts.size()},
                    {"size_bytes", job.size.count()},
                    {"time_ns", if_finished(result.time.value_or(Duration()).ns())},
                    {"algbw", if_finished(tidy(gigabytes_a_second(result.algorithm_bandwidth())))},
                    {"busbw", if_finished(tidy(gigabytes_a_second(result.bus_bandwidth())))}});
    if (!result.choice) continue;
    list.back()["nccl"] = {{"algorithm", result.choice->algorithm},
                           {"protocol", result.choice->protocol},
                           {"channels", result.choice->channels}};
  }
  return list;
}

Json controllers_of(const Results& results) {
  Json controllers = Json::array();
  for (const PccReport& report : results.controllers) {
    Json counters = Json::object();
    for (const auto& [name, total] : report.counters) counters[name] = total;
    Json events = Json::object();
    for (size_t type = 0; type < kEventNames.size(); ++type) {
      if (!kEventNames[type].empty())
        events[std::string(kEventNames[type])] = report.tally.handled[type];
    }
    events["dropped"] = report.tally.dropped;
    events["probes_answered"] = report.tally.probes_handled;
    Json histograms = Json::array();
    for (const Histogram& histogram : report.histograms) {
      histograms.push_back(
          {{"name", histogram.name}, {"bounds", histogram.bounds}, {"counts", histogram.counts}});
    }
    const ProbeTimes& rtts = report.tally.probe_rtts;
    const auto if_probed = [&](Duration time) { return rtts.count > 0 ? Json(time.ns()) : Json(); };
    const Json probes{{"min", if_probed(rtts.least)},
                      {"mean", if_probed(rtts.total / std::max<int64_t>(rtts.count, 1))},
                      {"max", if_probed(rtts.most)}};
    controllers.push_back({{"name", report.name},
                           {"code", report.code.files},
                           {"events", events},
                           {"probe_rtt_ns", probes},
                           {"counters", counters},
                           {"histograms", histograms}});
  }
  return controllers;
}

}  // namespace

RunCost Stopwatch::cost(size_t threads) const {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  return {ROCELAB_VERSION, threads, static_cast<double>(std::clock() - cpu_start_) / CLOCKS_PER_SEC,
          elapsed.count()};
}

std::string_view name_of(Severity severity) {
  constexpr std::array kNames{"error", "warning", "info"};
  return kNames.at(static_cast<size_t>(severity));
}

std::string summary_json(const Scenario& scenario, const Results& results, const RunCost& cost) {
  const Totals& totals = results.totals;
  Json summary{
      {"format", kFormat},
      {"seed", scenario.seed},
      {"digest", results.digest},
      {"ending", kEndings.at(static_cast<size_t>(results.ending))},
      {"simulated_ns", results.end.ns()},
      {"packet_hops", totals.packet_hops},
      {"flows", {{"total", results.flows.size()}, {"finished", totals.finished_flows}}},
      {"unfinished_flows", totals.unfinished_flows},
      {"unfinished_jobs", std::ranges::count(results.jobs, false, &JobResult::is_finished)},
      {"controlled_flows", totals.controlled_flows},
      {"contended", had_queueing(scenario, results)},
      {"goodput_gbps", tidy(totals.goodput.gbps())},
      {"fairness", totals.fairness ? Json(tidy(*totals.fairness)) : Json()},
      {"slowdown", slowdown_of(totals.slowdown)},
      {"slowdown_bounds", slowdown_bounds_of(totals)},
      {"queue_bytes",
       {{"mean", totals.queue.mean.count()},
        {"p99", totals.queue.p99.count()},
        {"max", totals.queue.max.count()}}},
      {"drops", totals.drops},
      {"buffer_drops", totals.buffer_drops},
      {"pause_frames", totals.pause_frames},
      {"paused_ns", totals.paused.ns()},
      {"ecn_marks", totals.ecn_marks},
      {"cnps", totals.cnps},
      {"retransmitted_packets", totals.retransmitted_packets},
      {"thresholds",
       {{"mark", closest_json(totals.closest_to_mark, scenario.topology)},
        {"pause", closest_json(totals.closest_to_pause, scenario.topology)},
        {"drop", closest_json(totals.closest_to_drop, scenario.topology)}}},
      {"background", background_json(results.background)},
      {"collectives", collectives_of(results)},
      {"jobs", jobs_json(scenario, results)},
      {"controllers", controllers_of(results)},
      {"fault_cost", results.fault_cost ? fault_cost_json(*results.fault_cost) : Json()},
      {"findings", findings_json(results.findings)},
      {"run",
       {{"version", cost.version},
        {"build", build_id()},
        {"threads", cost.threads},
        {"cpu_seconds", tidy(cost.cpu_seconds)},
        {"wall_seconds", tidy(cost.wall_seconds)}}}};
  summary["run"].update(skip_json(scenario, results));
  return json_text(summary);
}

}  // namespace rocelab
