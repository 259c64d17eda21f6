#include "report/metric_labels.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.h"

namespace rocelab {
namespace {

struct MetricLabel {
  std::string_view key;  // Without the index of a list.
  std::string_view label;
  Better better = Better::kUnknown;
};

constexpr auto kMetricLabels = std::to_array<MetricLabel>({
    {"simulated_ns", "Length of the run", Better::kLower},
    {"packet_hops", "Packet hops"},
    {"flows.total", "Flows"},
    {"flows.finished", "Flows finished", Better::kHigher},
    {"unfinished_flows", "Flows left unfinished", Better::kLower},
    {"unfinished_jobs", "Jobs left unfinished", Better::kLower},
    {"controlled_flows", "Flows that were controlled"},
    {"goodput_gbps", "Goodput", Better::kHigher},
    {"fairness", "Fairness", Better::kHigher},
    {"slowdown.p50", "Median slowdown", Better::kLower},
    {"slowdown.p95", "p95 slowdown", Better::kLower},
    {"slowdown.p99", "p99 slowdown", Better::kLower},
    {"queue_bytes.mean", "Mean queue", Better::kLower},
    {"queue_bytes.p99", "p99 queue", Better::kLower},
    {"queue_bytes.max", "Deepest queue", Better::kLower},
    {"drops", "Drops", Better::kLower},
    {"buffer_drops", "Buffer drops", Better::kLower},
    {"pause_frames", "Pause frames", Better::kLower},
    {"paused_ns", "Time paused", Better::kLower},
    {"ecn_marks", "ECN marks"},
    {"cnps", "CNPs"},
    {"retransmitted_packets", "Packets sent again", Better::kLower},
    {"background.sent_bytes", "Background traffic sent"},
    {"background.delivered_bytes", "Background traffic delivered", Better::kHigher},
    {"collectives.time_ns", "Collective time", Better::kLower},
    {"collectives.algbw", "Algorithm bandwidth", Better::kHigher},
    {"collectives.busbw", "Bus bandwidth", Better::kHigher},
    {"jobs.time_ns", "Job time", Better::kLower},
    {"jobs.step_ns", "Step time", Better::kLower},
    {"jobs.compute_ns", "Compute", Better::kLower},
    {"jobs.exposed_ns", "Exposed communication", Better::kLower},
    {"jobs.exposed.tensor_ns", "Exposed tensor communication", Better::kLower},
    {"jobs.exposed.pipeline_ns", "Exposed pipeline communication", Better::kLower},
    {"jobs.exposed.data_ns", "Exposed data communication", Better::kLower},
    {"jobs.exposed.context_ns", "Exposed context communication", Better::kLower},
    {"jobs.exposed.expert_ns", "Exposed expert communication", Better::kLower},
    {"jobs.exposed.other_ns", "Other exposed communication", Better::kLower},
    {"jobs.bubble_ns", "Bubble", Better::kLower},
    {"jobs.ideal_step_ns", "Step time on an ideal network", Better::kLower},
    {"jobs.network_cost_ns", "Cost of the network", Better::kLower},
    {"jobs.tflops_per_gpu", "TFLOP/s a GPU", Better::kHigher},
    {"jobs.tokens_per_second", "Tokens a second", Better::kHigher},
    {"run.skipped", "Share skipped"},
    {"run.cpu_seconds", "CPU time", Better::kLower},
    {"run.wall_seconds", "Wall time", Better::kLower},
});

const MetricLabel* find_metric_label(const std::string& key) {
  std::string plain;
  for (const std::string_view word : split(key, ".")) {
    if (word.find_first_not_of("0123456789") == std::string_view::npos) continue;
    plain.append(plain.empty() ? "" : ".").append(word);
  }
  const auto* const found = std::ranges::find(kMetricLabels, plain, &MetricLabel::key);
  return found == kMetricLabels.end() ? nullptr : found;
}

}  // namespace

std::string metric_label(const std::string& key) {
  const MetricLabel* const found = find_metric_label(key);
  return found == nullptr ? key : std::string(found->label);
}

std::string metric_label_with_key(const std::string& key) {
  const MetricLabel* const found = find_metric_label(key);
  return found == nullptr ? key : fmt::format("{} ({})", found->label, key);
}

Better better_direction(const std::string& key) {
  const MetricLabel* const found = find_metric_label(key);
  return found == nullptr ? Better::kUnknown : found->better;
}

}  // namespace rocelab
