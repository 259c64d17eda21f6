// DCQCN (Zhu et al., SIGCOMM 2015) as ConnectX cards run it, with mlx5's names and defaults.
//
// It departs from the paper as NVIDIA's parameter descriptions do: alpha has a timer of its own,
// cuts are at least a monitor period apart, and a run of cuts leaves the target rate alone.
// The firmware is not public. Two points are assumed: the byte counter counts 64-byte units, and
// a flow that regains the full rate leaves the limiter, so that its next CNP is a first one again.
#include <algorithm>
#include <array>

#include "cc/builtin.h"
#include "cc/lazy_alpha.h"

namespace rocelab {
namespace {

using enum ParameterUnit;

constexpr double kLargestRegister = 4294967295;
constexpr auto kDcqcnParameters = std::to_array<Parameter>({
    {"dce_tcp_g", kCount, 1019, 0, 1023},
    {"dce_tcp_rtt", kMicroseconds, 1, 1, 131071},
    {"initial_alpha_value", kCount, 1023, 1, 1023},
    {"rate_to_set_on_first_cnp", kMbps, 0, 0, 1.6e6},
    {"rate_reduce_monitor_period", kMicroseconds, 4, 0, kLargestRegister},
    {"rpg_gd", kCount, 11, 10, 11},
    {"rpg_min_dec_fac", kCount, 50, 0, 100},
    {"rpg_min_rate", kMbps, 1, 1, 1.6e6},
    {"rpg_max_rate", kMbps, 0, 0, 1.6e6},
    {"clamp_tgt_rate", kFlag, 0, 0, 1},
    {"clamp_tgt_rate_after_time_inc", kFlag, 1, 0, 1},
    {"rpg_time_reset", kMicroseconds, 300, 1, 131071},
    {"rpg_byte_reset", kCount, 32767, 0, kLargestRegister},
    {"rpg_threshold", kCount, 1, 1, 31},
    {"rpg_ai_rate", kMbps, 5, 1, 1.6e6},
    {"rpg_hai_rate", kMbps, 50, 1, 1.6e6},
});

constexpr double kAlphaOne = 1024;

class Dcqcn final : public FlowController {
 public:
  static constexpr Needs kNeeds{};

  struct Settings {
    double gain;
    Duration alpha_period;
    double first_alpha;
    Rate first_rate;
    Duration monitor_period;
    double cut_per_alpha;
    double least_kept;
    Rate min_rate;
    Rate max_rate;
    bool always_clamp;
    bool clamp_after_timer;
    Duration increase_period;
    Bytes increase_bytes;
    int64_t recovery_rounds;
    Rate additive_step;
    Rate hyper_step;

    static Settings from(const Parameters& p) {
      return {.gain = 1 - p.real("dce_tcp_g") / kAlphaOne,
              .alpha_period = p.time("dce_tcp_rtt"),
              .first_alpha = p.real("initial_alpha_value") / kAlphaOne,
              .first_rate = p.rate("rate_to_set_on_first_cnp"),
              .monitor_period = p.time("rate_reduce_monitor_period"),
              .cut_per_alpha = kAlphaOne / static_cast<double>(1 << p.count("rpg_gd")),
              .least_kept = p.real("rpg_min_dec_fac") / 100,
              .min_rate = p.rate("rpg_min_rate"),
              .max_rate = p.rate("rpg_max_rate"),
              .always_clamp = p.flag("clamp_tgt_rate"),
              .clamp_after_timer = p.flag("clamp_tgt_rate_after_time_inc"),
              .increase_period = p.time("rpg_time_reset"),
              .increase_bytes =
                  p.count("rpg_byte_reset") == 0 ? Bytes::max() : 64_B * p.count("rpg_byte_reset"),
              .recovery_rounds = p.count("rpg_threshold"),
              .additive_step = p.rate("rpg_ai_rate"),
              .hyper_step = p.rate("rpg_hai_rate")};
    }
  };

  Dcqcn(const Settings& settings, const FlowContext& flow)
      : FlowController(flow.line_rate),
        settings_(settings),
        line_rate_(flow.line_rate),
        full_rate_(settings.max_rate.is_zero() ? line_rate_
                                               : std::min(settings.max_rate, line_rate_)),
        target_(full_rate_),
        alpha_(settings.gain, settings.alpha_period) {}

  void on_cnp(Time now) override {
    const bool first = !limited();
    if (first) {
      alpha_.start(now, settings_.first_alpha);
    } else {
      alpha_.on_cnp(now);
    }
    if (first || now >= next_cut_allowed_) {
      cut(now);
    } else {
      cut_at_ = next_cut_allowed_;
    }
    if (first && !settings_.first_rate.is_zero()) {
      set_bounded_rate(settings_.first_rate);
      target_ = rate();
    }
    set_timer(std::min(cut_at_, increase_at_));
  }

  void on_sent(const SentEvent& sent) override {
    if (!limited()) return;
    bytes_counted_ += sent.wire_size;
    if (bytes_counted_ < settings_.increase_bytes) return;
    bytes_counted_ = {};
    ++byte_rounds_;
    increase();
    set_timer(std::min(cut_at_, increase_at_));
  }

  void on_timer(Time now) override {
    while (timer() <= now) {
      if (cut_at_ <= increase_at_) {
        cut(cut_at_);
      } else {
        increase_at_ = increase_at_ + settings_.increase_period;
        ++timer_rounds_;
        increase();
      }
      set_timer(std::min(cut_at_, increase_at_));
    }
  }

 private:
  void walk_own(StateWalk& walk) override {
    if (limited()) walk.inexact();
    for (Time* const time : {&next_cut_allowed_, &cut_at_, &increase_at_}) walk.instant(*time);
    alpha_.walk(walk);
  }

  bool limited() const { return increase_at_ != Time::never(); }

  void cut(Time now) {
    const bool increased = byte_rounds_ > 0 || (timer_rounds_ > 0 && settings_.clamp_after_timer);
    if (increased || settings_.always_clamp) target_ = rate();
    const double kept = 1 - alpha_.at(now) * settings_.cut_per_alpha;
    set_bounded_rate(rate().scaled(std::max(kept, settings_.least_kept)));
    timer_rounds_ = byte_rounds_ = 0;
    bytes_counted_ = {};
    cut_at_ = Time::never();
    next_cut_allowed_ = now + settings_.monitor_period;
    increase_at_ = now + settings_.increase_period;
  }

  // Fast recovery, then additive increase once either counter is past the threshold, then hyper
  // increase once both are.
  void increase() {
    if (std::min(timer_rounds_, byte_rounds_) > settings_.recovery_rounds) {
      target_ += settings_.hyper_step;
    } else if (std::max(timer_rounds_, byte_rounds_) > settings_.recovery_rounds) {
      target_ += settings_.additive_step;
    }
    target_ = std::min(target_, full_rate_);
    set_bounded_rate((rate() + target_) / 2);
    // The card counts in whole Mb/s, so the halving gap does close.
    if (full_rate_ - rate() < 1_Mbps && cut_at_ == Time::never()) {
      target_ = full_rate_;
      set_rate(line_rate_);
      increase_at_ = Time::never();
    }
  }

  void set_bounded_rate(Rate wanted) {
    set_rate(std::min(std::max(wanted, settings_.min_rate), full_rate_));
  }

  const Settings& settings_;
  Rate line_rate_;
  Rate full_rate_;  // At which the limiter lets go.
  Rate target_;
  LazyAlpha alpha_;
  Time next_cut_allowed_;
  Time cut_at_ = Time::never();
  Time increase_at_ = Time::never();
  Bytes bytes_counted_;
  int64_t timer_rounds_ = 0;
  int64_t byte_rounds_ = 0;
};

}  // namespace

Builtin dcqcn() { return {"dcqcn", kDcqcnParameters, make_algorithm<Dcqcn>}; }

}  // namespace rocelab
