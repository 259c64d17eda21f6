// HPCC (Li et al., SIGCOMM 2019), Algorithm 1.
//
// The paper keeps a window W and paces at W / T. This keeps the rate, and the NIC derives the
// window, which is the same thing. max_stage defaults to 0, which the authors' simulations used.
// fast_react, per_hop and skip_empty_hops are the variants that their simulator offers.
#include <algorithm>
#include <array>

#include "cc/builtin.h"
#include "cc/round.h"

namespace rocelab {
namespace {

using enum ParameterUnit;

constexpr auto kHpccParameters = std::to_array<Parameter>({
    {"eta", kReal, 0.95, 0.01, 2},
    {"max_stage", kCount, 0, 0, 1e6},
    {"ai_rate", kMbps, kAuto, 0, 1.6e6},
    {"min_rate", kMbps, kAuto, 0.01, 1.6e6},
    {"fast_react", kFlag, 1, 0, 1},
    {"per_hop", kFlag, 0, 0, 1},
    {"skip_empty_hops", kFlag, 0, 0, 1},
});

// The paper's 40 Mb/s at 100G. Its step is a window, so it is more on a path shorter than the
// paper's. It is in proportion on faster links; on slower ones a share that small would take too
// long to bring flows to equal rates.
Rate usual_step(const FlowContext& flow) {
  const Rate step = (40_Mbps).scaled(std::max(1.0, ratio(13_us, std::max(flow.base_rtt, 1_us))));
  return std::clamp(step, flow.line_rate / 2500, flow.line_rate / 250);
}

class Hpcc final : public FlowController {
 public:
  static constexpr Needs kNeeds{.feedback = Feedback::kTelemetry,
                                .window = Window::kScaled,
                                .ack_every_packet = true,
                                .repace = true};

  struct Settings {
    double eta;
    int64_t max_stage;
    std::optional<Rate> step;
    std::optional<Rate> min_rate;
    bool fast_react;
    bool per_hop;
    bool skip_empty_hops;

    static Settings from(const Parameters& p) {
      return {.eta = p.real("eta"),
              .max_stage = p.count("max_stage"),
              .step = p.rate_unless_auto("ai_rate"),
              .min_rate = p.rate_unless_auto("min_rate"),
              .fast_react = p.flag("fast_react"),
              .per_hop = p.flag("per_hop"),
              .skip_empty_hops = p.flag("skip_empty_hops")};
    }
  };

  Hpcc(const Settings& settings, const FlowContext& flow)
      : FlowController(flow.line_rate),
        settings_(settings),
        line_rate_(flow.line_rate),
        step_(settings.step.value_or(usual_step(flow))),
        min_rate_(std::min(settings.min_rate.value_or(flow.line_rate / 1000), flow.line_rate)),
        base_rtt_(flow.base_rtt),
        window_time_(time_to_send(flow.bdp, flow.line_rate)) {
    loops_.fill({.reference = flow.line_rate});
  }

  void on_ack(const AckEvent& ack) override {
    if (ack.telemetry == nullptr) return;  // A selective NAK has none.
    const Round::Step step = round_.on_ack(ack);
    const bool new_round = step != Round::Step::kWithin;
    if (!new_round && !settings_.fast_react) return;
    const Telemetry& now = *ack.telemetry;
    if (step == Round::Step::kFirstAck || !same_path(now)) {
      last_ = now;
    } else if (settings_.per_hop) {
      react_to_each_hop(now, new_round);
    } else {
      react_to_busiest_hop(now, new_round);
    }
  }

 private:
  void walk_own(StateWalk& walk) override { walk.inexact(); }

  // The paper's U, Wc and incStage.
  struct Loop {
    double utilization = 1;
    Rate reference;
    int64_t stage = 0;
  };

  struct Sample {
    double utilization = 0;
    Duration span;
  };

  // Stands in for the paper's path id: after a reroute, the records are of other ports.
  bool same_path(const Telemetry& now) const {
    bool same = now.hop_count == last_.hop_count;
    for (uint32_t hop = 0; same && hop < now.hop_count; ++hop) {
      const HopRecord& before = last_.hops[hop];
      same = now.hops[hop].time > before.time && now.hops[hop].sent >= before.sent;
    }
    return same;
  }

  bool skipped(const HopRecord& record, bool new_round) const {
    return settings_.skip_empty_hops && !new_round && record.queued.is_zero();
  }

  void react_to_busiest_hop(const Telemetry& now, bool new_round) {
    Sample busiest;
    for (uint32_t hop = 0; hop < now.hop_count; ++hop) {
      if (skipped(now.hops[hop], new_round)) continue;
      const Sample sample = measure_inflight(now.hops[hop], last_.hops[hop]);
      if (sample.utilization >= busiest.utilization) busiest = sample;
    }
    if (!busiest.span.is_zero()) set_rate(compute_rate(loops_[0], busiest, new_round));
  }

  void react_to_each_hop(const Telemetry& now, bool new_round) {
    Rate least = line_rate_;
    bool measured = false;
    for (uint32_t hop = 0; hop < now.hop_count; ++hop) {
      Rate allowed = loops_[hop].reference;
      if (!skipped(now.hops[hop], new_round)) {
        const Sample sample = measure_inflight(now.hops[hop], last_.hops[hop]);
        allowed = compute_rate(loops_[hop], sample, new_round);
        measured = true;
      }
      least = std::min(least, allowed);
    }
    if (measured) set_rate(least);
  }

  // u = txRate / B + min(qlen) / (B T). Moves `last` up to `now`.
  Sample measure_inflight(const HopRecord& now, HopRecord& last) const {
    const Duration span = now.time - last.time;
    const double bits_per_second =
        (now.sent - last.sent).bits() / span.seconds() +
        std::min(now.queued, last.queued).bits() / window_time_.seconds();
    last = now;
    return {bits_per_second / static_cast<double>(now.link_rate.bps()), span};
  }

  // The paper's ComputeWind. The reference moves only once a round, so that many ACKs which
  // describe one queue do not compound.
  Rate compute_rate(Loop& loop, const Sample& sample, bool new_round) const {
    const double weight = ratio(std::min(sample.span, base_rtt_), base_rtt_);
    loop.utilization = (1 - weight) * loop.utilization + weight * sample.utilization;
    const bool multiply = loop.utilization >= settings_.eta || loop.stage >= settings_.max_stage;
    const double factor = multiply ? settings_.eta / std::max(loop.utilization, 1e-6) : 1;
    const Rate next = std::clamp(loop.reference.scaled(factor) + step_, min_rate_, line_rate_);
    if (new_round) {
      loop.reference = next;
      loop.stage = multiply ? 0 : loop.stage + 1;
    }
    return next;
  }

  const Settings& settings_;
  Rate line_rate_;
  Rate step_;
  Rate min_rate_;
  Duration base_rtt_;
  Duration window_time_;  // T, as the time that the full window takes at line rate.
  Round round_;
  Telemetry last_;
  std::array<Loop, Telemetry::kMostHops> loops_;
};

}  // namespace

Builtin hpcc() { return {"hpcc", kHpccParameters, make_algorithm<Hpcc>}; }

}  // namespace rocelab
