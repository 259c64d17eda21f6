// DCQCN (Zhu et al., SIGCOMM 2015) as the HPCC ns-3 simulator runs it. The defaults are those of
// the HPCC paper (Li et al., SIGCOMM 2019), with its steps scaled to the line rate.
//
// Unlike ConnectX's, it has no byte counter, and it cuts only on a periodic check that starts
// with the first notification, so even the first cut comes one period late.
#include <algorithm>
#include <array>

#include "cc/builtin.h"
#include "cc/lazy_alpha.h"

namespace rocelab {
namespace {

using enum ParameterUnit;

constexpr auto kDcqcnNs3Parameters = std::to_array<Parameter>({
    {"g", kReal, 1.0 / 256, 0, 1},
    {"alpha_period", kMicroseconds, 1, 0.001, 1e6},
    {"decrease_period", kMicroseconds, 4, 0.001, 1e6},
    {"increase_period", kMicroseconds, kAuto, 0.1, 1e6},
    {"fast_recovery_rounds", kCount, 1, 0, 1e6},
    {"clamp_target", kFlag, 0, 0, 1},
    {"ai_rate", kMbps, kAuto, 0, 1.6e6},
    {"hai_rate", kMbps, kAuto, 0, 1.6e6},
    {"min_rate", kMbps, kAuto, 0.01, 1.6e6},
});

// The simulator's is 300 us at any speed. On a slow link, though, Spectrum's default ECN range
// takes longer than that to drain: flows recover before they hear of their last burst, and a
// 16-to-1 incast fills the buffer. So under 40G it is at least the time of 900 packets, of 1 KB or
// more.
Duration usual_increase_period(const FlowContext& flow) {
  if (flow.line_rate >= 40_Gbps) return 300_us;
  return std::max(300_us, time_to_send(std::max(flow.mtu, 1_KB) * 900, flow.line_rate));
}

class DcqcnNs3 final : public FlowController {
 public:
  static constexpr Needs kNeeds{};

  struct Settings {
    double gain;
    Duration alpha_period;
    Duration decrease_period;
    std::optional<Duration> increase_period;
    int64_t recovery_rounds;
    bool always_clamp;
    std::optional<Rate> additive_step;
    std::optional<Rate> hyper_step;
    std::optional<Rate> min_rate;

    static Settings from(const Parameters& p) {
      return {.gain = p.real("g"),
              .alpha_period = p.time("alpha_period"),
              .decrease_period = p.time("decrease_period"),
              .increase_period = p.time_unless_auto("increase_period"),
              .recovery_rounds = p.count("fast_recovery_rounds"),
              .always_clamp = p.flag("clamp_target"),
              .additive_step = p.rate_unless_auto("ai_rate"),
              .hyper_step = p.rate_unless_auto("hai_rate"),
              .min_rate = p.rate_unless_auto("min_rate")};
    }
  };

  DcqcnNs3(const Settings& settings, const FlowContext& flow)
      : FlowController(flow.line_rate),
        settings_(settings),
        increase_period_(settings.increase_period.value_or(usual_increase_period(flow))),
        line_rate_(flow.line_rate),
        target_(flow.line_rate),
        alpha_(settings.gain, settings.alpha_period) {}

  void on_cnp(Time now) override {
    if (first_check_ == Time::never()) {
      alpha_.start(now, 1);
      // The extra nanosecond puts each check after the alpha update of the same instant.
      cut_at_ = first_check_ = now + settings_.decrease_period + 1_ns;
    } else {
      alpha_.on_cnp(now);
      if (cut_at_ == Time::never()) {
        const Duration period = settings_.decrease_period;
        cut_at_ = now + period - (now - first_check_) % period;
      }
    }
    set_timer(std::min(cut_at_, increase_at_));
  }

  void on_timer(Time now) override {
    while (timer() <= now) {
      if (cut_at_ < increase_at_) {
        cut();
      } else {
        increase();
      }
      set_timer(std::min(cut_at_, increase_at_));
    }
  }

 private:
  void walk_own(StateWalk& walk) override {
    if (first_check_ != Time::never()) walk.inexact();
    for (Time* const time : {&first_check_, &cut_at_, &increase_at_}) walk.instant(*time);
    alpha_.walk(walk);
  }

  void cut() {
    if (stage_ > 0 || settings_.always_clamp) target_ = rate();
    const Rate floor = std::min(settings_.min_rate.value_or(line_rate_ / 100), line_rate_);
    set_rate(std::max(rate().scaled(1 - alpha_.at(cut_at_) / 2), floor));
    stage_ = 0;
    increase_at_ = cut_at_ + increase_period_;
    cut_at_ = Time::never();
  }

  void increase() {
    if (stage_ == settings_.recovery_rounds) {
      target_ += settings_.additive_step.value_or(line_rate_ / 5000);
    } else if (stage_ > settings_.recovery_rounds) {
      target_ += settings_.hyper_step.value_or(line_rate_ / 500);
    }
    target_ = std::min(target_, line_rate_);
    set_rate((rate() + target_) / 2);
    ++stage_;
    increase_at_ = increase_at_ + increase_period_;
  }

  const Settings& settings_;
  Duration increase_period_;
  Rate line_rate_;
  Rate target_;
  LazyAlpha alpha_;
  Time first_check_ = Time::never();
  Time cut_at_ = Time::never();
  Time increase_at_ = Time::never();
  int64_t stage_ = 0;
};

}  // namespace

Builtin dcqcn_ns3() { return {"dcqcn-ns3", kDcqcnNs3Parameters, make_algorithm<DcqcnNs3>}; }

}  // namespace rocelab
