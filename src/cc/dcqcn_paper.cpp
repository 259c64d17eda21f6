// DCQCN as its paper gives it (Zhu et al., SIGCOMM 2015, section 3.1), with the paper's defaults.
//
// The paper's receiver sends a CNP at most every 50 us, and answers a mark that comes sooner when
// that time is up. Here the sender keeps the interval, by holding early CNPs and acting on them as
// one, so that the law is the same with any NIC at the far end.
// The paper names no hyper step and no floor: ours are ten additive steps, and one.
#include <algorithm>
#include <array>

#include "cc/builtin.h"
#include "cc/lazy_alpha.h"

namespace rocelab {
namespace {

using enum ParameterUnit;

constexpr auto kDcqcnPaperParameters = std::to_array<Parameter>({
    {"g", kReal, 1.0 / 256, 0, 1},
    {"cnp_interval", kMicroseconds, 50, 0, 1e6},
    {"alpha_period", kMicroseconds, 55, 0.1, 1e6},
    {"increase_period", kMicroseconds, 55, 0.1, 1e6},
    {"increase_bytes", kCount, 10e6, 1, 1e12},
    {"fast_recovery_rounds", kCount, 5, 0, 1e6},
    {"ai_rate", kMbps, kAuto, 0, 1.6e6},
    {"hai_rate", kMbps, kAuto, 0, 1.6e6},
    {"min_rate", kMbps, kAuto, 0.01, 1.6e6},
});

class DcqcnPaper final : public FlowController {
 public:
  static constexpr Needs kNeeds{};

  struct Settings {
    double gain;
    Duration cnp_interval;
    Duration alpha_period;
    Duration increase_period;
    Bytes increase_bytes;
    int64_t recovery_rounds;
    std::optional<Rate> additive_step;
    std::optional<Rate> hyper_step;
    std::optional<Rate> min_rate;

    static Settings from(const Parameters& p) {
      return {.gain = p.real("g"),
              .cnp_interval = p.time("cnp_interval"),
              .alpha_period = p.time("alpha_period"),
              .increase_period = p.time("increase_period"),
              .increase_bytes = Bytes::from(p.count("increase_bytes")),
              .recovery_rounds = p.count("fast_recovery_rounds"),
              .additive_step = p.rate_unless_auto("ai_rate"),
              .hyper_step = p.rate_unless_auto("hai_rate"),
              .min_rate = p.rate_unless_auto("min_rate")};
    }
  };

  DcqcnPaper(const Settings& settings, const FlowContext& flow)
      : FlowController(flow.line_rate),
        settings_(settings),
        line_rate_(flow.line_rate),
        target_(flow.line_rate),
        step_(settings.additive_step.value_or(flow.line_rate / 1000)) {}  // 40 Mb/s of 40G.

  void on_cnp(Time now) override {
    if (last_cut_ && now - *last_cut_ < settings_.cnp_interval) {
      held_until_ = *last_cut_ + settings_.cnp_interval;
    } else {
      cut(now);
    }
    set_timer(std::min(held_until_, next_increase_));
  }

  void on_sent(const SentEvent& sent) override {
    bytes_counted_ += sent.wire_size;
    if (bytes_counted_ < settings_.increase_bytes) return;
    bytes_counted_ = {};
    ++byte_rounds_;
    increase();
  }

  void on_timer(Time now) override {
    while (timer() <= now) {
      if (timer() == held_until_) {
        cut(timer());
      } else {
        ++timer_rounds_;
        increase();
        next_increase_ = rate() == line_rate_ ? Time::never() : timer() + settings_.increase_period;
      }
      set_timer(std::min(held_until_, next_increase_));
    }
  }

 private:
  // Its first cut sets its counters to zero, so until then they do not matter.
  void walk_own(StateWalk& walk) override {
    if (!last_cut_) return;
    walk.inexact();
    for (Time* const time : {&*last_cut_, &held_until_, &next_increase_}) walk.instant(*time);
  }

  void cut(Time now) {
    if (last_cut_) alpha_ *= power(1 - settings_.gain, (now - *last_cut_) / settings_.alpha_period);
    target_ = rate();
    const Rate floor = std::min(settings_.min_rate.value_or(line_rate_ / 1000), line_rate_);
    set_rate(std::max(rate().scaled(1 - alpha_ / 2), floor));
    alpha_ = (1 - settings_.gain) * alpha_ + settings_.gain;
    last_cut_ = now;
    timer_rounds_ = byte_rounds_ = 0;
    bytes_counted_ = {};
    held_until_ = Time::never();
    next_increase_ = now + settings_.increase_period;
  }

  void increase() {
    if (std::min(timer_rounds_, byte_rounds_) > settings_.recovery_rounds) {
      target_ += settings_.hyper_step.value_or(step_ * 10);
    } else if (std::max(timer_rounds_, byte_rounds_) >= settings_.recovery_rounds) {
      target_ += step_;
    }
    target_ = std::min(target_, line_rate_);
    set_rate(target_ - (target_ - rate()) / 2);
  }

  const Settings& settings_;
  Rate line_rate_;
  Rate target_;
  Rate step_;
  double alpha_ = 1;
  std::optional<Time> last_cut_;
  Time held_until_ = Time::never();
  Time next_increase_ = Time::never();
  Bytes bytes_counted_;
  int64_t timer_rounds_ = 0;
  int64_t byte_rounds_ = 0;
};

}  // namespace

Builtin dcqcn_paper() { return {"dcqcn-paper", kDcqcnPaperParameters, make_algorithm<DcqcnPaper>}; }

}  // namespace rocelab
