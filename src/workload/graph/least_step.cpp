#include "workload/graph/least_step.h"

#include <algorithm>

namespace rocelab {
namespace {

// The longest chain of compute that a pass must wait for.
Duration least_time_of(const OperationGraph& graph) {
  std::vector<int32_t> needs = graph.needs();
  std::vector<Duration> starts(needs.size());
  std::vector<uint32_t> ready;
  for (uint32_t index = 0; index < needs.size(); ++index)
    if (needs[index] == 0) ready.push_back(index);
  const auto release = [&](std::span<const uint32_t> followers, Duration at) {
    for (const uint32_t index : followers) {
      starts[index] = std::max(starts[index], at);
      if (--needs[index] == 0) ready.push_back(index);
    }
  };
  Duration least;
  while (!ready.empty()) {
    const uint32_t index = ready.back();
    ready.pop_back();
    const Operation& operation = graph.operations()[index];
    const bool is_sure = operation.is_compute() && operation.skew == Operation::Skew::kNone;
    const Duration end = starts[index] + (is_sure ? operation.duration : Duration());
    release(graph.after_start_of(index), starts[index]);
    release(graph.after_end_of(index), end);
    if (!operation.is_detached) least = std::max(least, end);
  }
  return least;
}

}  // namespace

Duration least_step_of(const GraphJob& job) {
  std::vector<Duration> by_graph;
  for (const OperationGraph& graph : job.graphs) by_graph.push_back(least_time_of(graph));
  Duration least;
  for (const std::vector<GraphPasses>& schedule : job.schedules) {
    Duration sum;
    for (const GraphPasses& passes : schedule) sum += by_graph[passes.graph] * passes.count;
    least = std::max(least, sum);
  }
  return least;
}

}  // namespace rocelab
