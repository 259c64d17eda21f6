#include "report/skip_hint.h"

#include <algorithm>

#include "formats/scenario/skip.h"

namespace rocelab {
namespace {

// A shorter flow is over before its rate has settled.
constexpr Bytes kShortestSteadyFlow = 10_MB;

bool may_become_steady(const Traffic& traffic) {
  const auto is_long = [](const auto& flows) { return flows.size >= kShortestSteadyFlow; };
  if (const auto* const group = std::get_if<FlowGroup>(&traffic.pattern)) return is_long(*group);
  if (const auto* const pairs = std::get_if<Permutation>(&traffic.pattern)) return is_long(*pairs);
  if (const auto* const trace = std::get_if<Trace>(&traffic.pattern))
    return 2 * std::ranges::count_if(trace->flows, is_long) > std::ssize(trace->flows);
  return traffic.job() != nullptr;
}

bool logs_every_packet(const Scenario& scenario) {
  return !scenario.captures.empty() || scenario.log_pauses || scenario.queue_sampling ||
         scenario.log_events_of;
}

}  // namespace

SkipHint::SkipHint(const LoadedScenario& loaded)
    : is_due_(loaded.scenario.skip == Skip::kExact && !logs_every_packet(loaded.scenario) &&
              std::ranges::count(loaded.inputs.remarks(), kSkipIgnored, &Remark::code) == 0 &&
              std::ranges::any_of(loaded.scenario.traffic, may_become_steady)) {}

std::string SkipHint::at(double done, std::chrono::duration<double> elapsed) {
  constexpr std::chrono::seconds kPatience(10);
  constexpr std::chrono::seconds kLeastLeft(30);
  if (!is_due_ || elapsed < kPatience || elapsed * (1 - done) < kLeastLeft * done) return "";
  is_due_ = false;
  return "note: This exact run has far to go. With --set skip=steady it may be much quicker. The "
         "results are then approximate, and give their own error.";
}

}  // namespace rocelab
