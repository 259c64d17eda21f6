// TIMELY (Mittal et al., SIGCOMM 2015), Algorithm 1.
//
// As in the HPCC paper's comparison, it paces packets instead of segments, counts serialization in
// the RTT, and takes hyper steps below `t_low` too. Unless told otherwise, it also starts at line
// rate and acts once a round trip. The EWMA weight is from Zhu et al., CoNEXT 2016.
#include <algorithm>
#include <array>

#include "cc/builtin.h"
#include "cc/round.h"

namespace rocelab {
namespace {

using enum ParameterUnit;

constexpr auto kTimelyParameters = std::to_array<Parameter>({
    {"alpha", kReal, 0.875, 0, 1},
    {"beta", kReal, 0.8, 0, 1},
    {"t_low", kMicroseconds, kAuto, 0, 1e6},
    {"t_high", kMicroseconds, kAuto, 1, 1e6},
    {"min_rtt", kMicroseconds, 20, 0.1, 1e6},
    {"ai_rate", kMbps, kAuto, 0, 1.6e6},
    {"hai_rate", kMbps, kAuto, 0, 1.6e6},
    {"min_rate", kMbps, kAuto, 0.01, 1.6e6},
    {"start_rate", kMbps, kAuto, 0.01, 1.6e6},
    {"segment", kCount, 0, 0, 1e9},
});

constexpr int64_t kIncreasesBeforeHyper = 5;

// The paper's 50 us. Past 100G that is so deep a queue that an incast would fill the buffer before
// its first cut, so it stays the same number of bytes.
Duration usual_t_low(const FlowContext& flow) {
  return std::min(50_us, std::max(time_to_send(625_KB, flow.line_rate), flow.base_rtt * 2));
}

// The paper's 500 us, unless packets are so slow that an incast's second sample is past it already.
// The cut up there is the milder one, and would leave the queue to fill the buffer.
Duration usual_t_high(const FlowContext& flow) {
  return std::max(500_us, time_to_send(flow.mtu * 500, flow.line_rate));
}

class Timely final : public FlowController {
 public:
  static constexpr Needs kNeeds{.feedback = Feedback::kTimestamp, .ack_every_packet = true};

  struct Settings {
    double alpha;
    double beta;
    std::optional<Duration> t_low;
    std::optional<Duration> t_high;
    Duration min_rtt;
    std::optional<Rate> additive_step;
    std::optional<Rate> hyper_step;
    std::optional<Rate> min_rate;
    std::optional<Rate> start_rate;
    Bytes segment;

    static Settings from(const Parameters& p) {
      return {.alpha = p.real("alpha"),
              .beta = p.real("beta"),
              .t_low = p.time_unless_auto("t_low"),
              .t_high = p.time_unless_auto("t_high"),
              .min_rtt = p.time("min_rtt"),
              .additive_step = p.rate_unless_auto("ai_rate"),
              .hyper_step = p.rate_unless_auto("hai_rate"),
              .min_rate = p.rate_unless_auto("min_rate"),
              .start_rate = p.rate_unless_auto("start_rate"),
              .segment = Bytes::from(p.count("segment"))};
    }
  };

  Timely(const Settings& settings, const FlowContext& flow)
      : FlowController(std::min(settings.start_rate.value_or(flow.line_rate), flow.line_rate)),
        settings_(settings),
        line_rate_(flow.line_rate),
        t_low_(settings.t_low.value_or(usual_t_low(flow))),
        t_high_(settings.t_high.value_or(usual_t_high(flow))) {}

  void on_ack(const AckEvent& ack) override {
    const Round::Step step = settings_.segment.is_zero() ? round_.on_ack(ack) : segment_step(ack);
    if (step == Round::Step::kWithin) return;
    if (step == Round::Step::kEnded) update(ack.rtt);
    previous_rtt_ = ack.rtt;
  }

 private:
  void walk_own(StateWalk& walk) override {
    walk.inexact();
    if (sampled_at_) walk.instant(*sampled_at_);
  }

  // The paper takes a sample as each segment completes, but acts no more than once in `min_rtt`.
  Round::Step segment_step(const AckEvent& ack) {
    const int64_t segments = ack.acked / settings_.segment;
    if (segments <= std::exchange(segments_, segments)) return Round::Step::kWithin;
    if (sampled_at_ && ack.now - *sampled_at_ < settings_.min_rtt) return Round::Step::kWithin;
    return std::exchange(sampled_at_, ack.now) ? Round::Step::kEnded : Round::Step::kFirstAck;
  }

  void update(Duration rtt) {
    rtt_diff_ =
        rtt_diff_.scaled(1 - settings_.alpha) + (rtt - previous_rtt_).scaled(settings_.alpha);
    const double gradient = ratio(rtt_diff_, settings_.min_rtt);
    if (rtt > t_high_) {
      decrease(1 - settings_.beta * (1 - ratio(t_high_, rtt)));
    } else if (rtt < t_low_ || gradient <= 0) {
      increase();
    } else {
      decrease(std::max(0.0, 1 - settings_.beta * gradient));
    }
  }

  void increase() {
    const Rate step = increases_in_a_row_++ < kIncreasesBeforeHyper
                          ? settings_.additive_step.value_or(line_rate_ / 2000)
                          : settings_.hyper_step.value_or(line_rate_ / 400);
    set_rate(std::min(rate() + step, line_rate_));
  }

  void decrease(double factor) {
    const Rate floor = std::min(settings_.min_rate.value_or(line_rate_ / 100), line_rate_);
    set_rate(std::max(rate().scaled(factor), floor));
    increases_in_a_row_ = 0;
  }

  const Settings& settings_;
  Rate line_rate_;
  Duration t_low_;
  Duration t_high_;
  Round round_;
  int64_t segments_ = 0;
  std::optional<Time> sampled_at_;
  Duration previous_rtt_;
  Duration rtt_diff_;
  int64_t increases_in_a_row_ = 0;
};

}  // namespace

Builtin timely() { return {"timely", kTimelyParameters, make_algorithm<Timely>}; }

}  // namespace rocelab
