#include "evaluate/details.h"

#include <fmt/format.h>

#include <numeric>

#include "cc/builtin.h"
#include "core/text.h"
#include "report/charts.h"
#include "report/moments.h"
#include "report/skip_report.h"

namespace rocelab {
namespace {

// Empty if the flow is governed.
std::string why_ungoverned(const Scenario& scenario, const FlowSpec& flow) {
  const ControllerChoice& own = scenario.host_settings[0].controller;
  const HostSettings& host = scenario.host(flow.source);
  const std::string& name = scenario.topology.node(flow.source).name;
  if (host.controller.name != own.name || !scenario.controller_changes.empty())
    return fmt::format("{} ran another controller.", name);
  if (!host.nic.paced) return fmt::format("The NIC of {} does not pace (paced: false).", name);
  if ((host.nic.rp_priority_mask >> host.priority_of_dscp[dscp_of(flow.tos.value_or(host.tos))] &
       1) == 0)
    return fmt::format("The NIC of {} has congestion control off for this flow's priority.", name);
  if (own.name == dcqcn().name && !host.nic.factory_reacts)
    return fmt::format("DCQCN does not react on {} (factory_reacts: false).", name);
  if (own.pcc && flow.slot.value_or(own.pcc->slot) != own.pcc->slot) {
    return fmt::format("{} sends on slot {}, and the candidate is on slot {}.", name,
                       flow.slot.value_or(0), own.pcc->slot);
  }
  return "";
}

// What only the run itself shows. It cannot tell which flows, so none of them counts.
std::string why_program_stood_aside(const Scenario& scenario, const Results& results) {
  if (!scenario.host_settings[0].controller.pcc) return "";
  bool has_run = false;
  for (const PccReport& report : results.controllers) {
    if (report.host_settings.empty()) continue;
    has_run = true;
    const PccTally& tally = report.tally;
    if (tally.passed_to_internal == 0) continue;
    if (tally.on_internal_slot > 0)
      return "Flows were on slot 15, and went to the card's own DCQCN.";
    return fmt::format(
        "It handed {} of its {} to the card's own DCQCN.",
        fmt::group_digits(tally.passed_to_internal),
        count_of(std::accumulate(tally.handled.begin(), tally.handled.end(), int64_t{0}), "event"));
  }
  return has_run ? "" : "It has no reaction point, so the card's own DCQCN ran.";
}

}  // namespace

Json chart_detail(const Scenario& scenario, const Results& results) {
  const Series& series = *results.series;
  Json detail{{"from", results.start.ns()},
              {"to", results.end.ns()},
              {"acked", whole_line("", series.grid, series.acked)},
              {"moments", moments_json(moments_of(scenario, results), results)},
              {"skipped", skipped_stretches_json(results)},
              {"slowdown", slowdown_by_size(results, {50, 99})}};
  if (!series.queues.empty()) {
    detail["depth"] = whole_line(scenario.topology.place_name(series.queues[0].port), series.grid,
                                 series.queues[0].depth);
  }
  return detail;
}

// A bucket with no RTT sample has 0.
Json rehearsal_detail(const Results& results, size_t first_hosts) {
  const Series& series = *results.series;
  const Samples empty(series.buckets);
  auto [first, neighbours, rtt, samples] = std::array{empty, empty, empty, empty};
  for (const FlowSeries& flow : series.flows) {
    for (size_t i = 0; i < series.buckets; ++i) {
      (flow.flow < first_hosts ? first : neighbours)[i] += flow.sent[i];
      if (flow.flow < first_hosts || flow.rtt[i] == 0) continue;
      rtt[i] += flow.rtt[i];
      ++samples[i];
    }
  }
  for (size_t i = 0; i < series.buckets; ++i) rtt[i] /= std::max<int64_t>(samples[i], 1);
  return {{"first", whole_line("", series.grid, first)},
          {"neighbours", whole_line("", series.grid, neighbours)},
          {"rtt", whole_line("", series.grid, rtt)}};
}

Json governed_detail(const Scenario& scenario, const Results& results) {
  int64_t flows = 0;
  int64_t governed = 0;
  std::string why;
  for (const FlowResult& flow : results.flows) {
    if (!flow.started()) continue;
    const std::string reason = why_ungoverned(scenario, flow.spec);
    ++flows;
    governed += reason.empty() ? 1 : 0;
    if (why.empty()) why = reason;
  }
  if (why.empty()) {
    why = why_program_stood_aside(scenario, results);
    if (!why.empty()) governed = 0;
  }
  return {{"flows", flows}, {"governed", governed}, {"why", why}};
}

}  // namespace rocelab
