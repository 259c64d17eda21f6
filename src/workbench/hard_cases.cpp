#include "workbench/hard_cases.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/unit_text.h"

namespace rocelab {
namespace {

constexpr double kStarvedShare = 0.1;  // Of the mean.
constexpr double kFloorShare = 0.02;   // Of the link, for all flows together.
constexpr double kLoneShare = 0.6;

// Eight hosts into h0. All clocks start alike, so that the wrap is the only difference in its case.
HardCase incast(std::string name, std::string_view more = "", std::string_view hosts = "",
                std::string_view clock = "0ns") {
  return {
      std::move(name),
      fmt::format(
          "stop: 40ms\ntopology: {{star: {{hosts: 10}}}}\n"
          "hosts: {{nic_params: {{clock_start: {}, clock_spread: 0ns, ack_timeout: 1ms}}, {}}}\n"
          "traffic:\n- flows: {{from: h1-8, to: h0}}\n{}",
          clock, hosts, more)};
}

class Verdict {
 public:
  Verdict(const HardCase& hard_case, const Scenario& scenario, const Results& results)
      : name_(hard_case.name), results_(results), link_(scenario.topology.cable_at({0, 0}).speed) {}

  void warn(const char* code, std::string message) {
    findings_.push_back({code, Severity::kWarning, name_, std::move(message)});
  }

  void check_starvation() {
    const FlowResult& slowest = *std::ranges::min_element(results_.flows, {}, &FlowResult::goodput);
    const Rate mean = results_.totals.goodput / std::ssize(results_.flows);
    if (slowest.goodput() >= mean.scaled(kStarvedShare)) return;
    warn("starvation",
         fmt::format(
             "One flow got {} where the mean is {}. Flows reach equal rates only if increases "
             "add the same to each, and cuts are in proportion.",
             rounded(slowest.goodput()), rounded(mean)));
  }

  // Returns whether it is stuck.
  bool check_floor() {
    Rate total;
    for (const FlowResult& flow : results_.flows) total += flow.outcome.last_rate;
    if (total >= link_.scaled(kFloorShare) || results_.totals.goodput >= link_ / 2) return false;
    warn(
        "rate-at-floor",
        fmt::format("At the end, all flows together were allowed {} of an idle {} link. A slow "
                    "flow has few "
                    "TX events and sends few probes, so an increase that counts them barely moves.",
                    rounded(total), rounded(link_)));
    return true;
  }

  void check_lone_flow() {
    if (results_.totals.goodput >= link_.scaled(kLoneShare)) return;
    warn("lone-flow-slowed", fmt::format("A flow alone on an empty path got {} of {}. A delay "
                                         "threshold may be below the path's base RTT.",
                                         rounded(results_.totals.goodput), rounded(link_)));
  }

  void check_against(const Totals& plain) {
    const Totals& wrapped = results_.totals;
    if (wrapped.goodput > plain.goodput.scaled(0.85) &&
        wrapped.queue.mean < plain.queue.mean * 2 + 200_KB)
      return;
    warn("clock-wrap", fmt::format("When the 32-bit clock wraps, goodput goes from {} to {} and "
                                   "the mean queue from {} to {}. "
                                   "Compare times only by their unsigned difference.",
                                   rounded(plain.goodput), rounded(wrapped.goodput),
                                   rounded(plain.queue.mean), rounded(wrapped.queue.mean)));
  }

  std::vector<Finding> findings() && { return std::move(findings_); }

 private:
  const std::string& name_;
  const Results& results_;
  Rate link_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<HardCase> hard_cases() {
  const std::string alone =
      "topology: {star: {hosts: 2}}\ntraffic: [{flows: {from: h1, to: h0}}]\n";
  return {
      {"alone", alone + "stop: 5ms"},
      incast("incast"),
      incast("late joiner", "- flows: {from: h9, to: h0, start: 20ms}"),
      incast("loss", "faults: [{link: [sw0, h0], drop: 0.1%}, {link: [h0, sw0], drop: 0.1%}]"),
      incast("lost probes", "nodes: {h0: {nic_params: {probe_loss: 20%}}}"),
      incast("silent peer", "nodes: {h0: {nic_params: {answers_probes: never}}}"),
      incast("slot 15", "", "pcc: {slot: 15}"),
      incast("no counters", "", "pcc: {counters: false}"),
      incast("clock wrap", "", "", "4290772992ns"),  // 2^32 - 2^22
      {"marking stops", alone + "stop: 50ms\nfaults: [{link: [h1, sw0], mark: 100%, until: 2ms}]"},
  };
}

std::vector<Finding> judge(const HardCase& hard_case, const Scenario& scenario,
                           const Results& results, const Totals* incast) {
  Verdict verdict(hard_case, scenario, results);
  const bool stuck = verdict.check_floor();
  if (!stuck) verdict.check_starvation();
  if (hard_case.name == "alone") verdict.check_lone_flow();
  if (hard_case.name == "clock wrap" && incast != nullptr) verdict.check_against(*incast);
  return std::move(verdict).findings();
}

}  // namespace rocelab
