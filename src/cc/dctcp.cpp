// DCTCP (Alizadeh et al., SIGCOMM 2010), in the form that the HPCC paper compares with:
// it sets a rate and a window in proportion, and starts at line rate with no slow start.
#include <algorithm>
#include <array>

#include "cc/builtin.h"
#include "cc/round.h"

namespace rocelab {
namespace {

using enum ParameterUnit;

constexpr auto kDctcpParameters = std::to_array<Parameter>({
    {"g", kReal, 1.0 / 16, 0, 1},
    {"ai_rate", kMbps, kAuto, 0, 1.6e6},
    {"min_rate", kMbps, kAuto, 0.01, 1.6e6},
});

class Dctcp final : public FlowController {
 public:
  static constexpr Needs kNeeds{.window = Window::kScaled, .ack_every_packet = true};

  struct Settings {
    double gain;
    std::optional<Rate> step;
    std::optional<Rate> min_rate;

    static Settings from(const Parameters& p) {
      return {p.real("g"), p.rate_unless_auto("ai_rate"), p.rate_unless_auto("min_rate")};
    }
  };

  Dctcp(const Settings& settings, const FlowContext& flow)
      : FlowController(flow.line_rate),
        gain_(settings.gain),
        mtu_(flow.mtu),
        line_rate_(flow.line_rate),
        // TCP's one segment a round trip.
        step_(settings.step.value_or(rate_of(flow.mtu, flow.base_rtt))),
        min_rate_(std::min(settings.min_rate.value_or(flow.line_rate / 1000), flow.line_rate)) {}

  void on_ack(const AckEvent& ack) override {
    marked_ += ack.marked ? 1 : 0;
    const Round::Step step = round_.on_ack(ack);
    if (step == Round::Step::kFirstAck) round_packets_ = ack.sent / mtu_ + 1;
    if (step == Round::Step::kEnded) {
      const double fraction = static_cast<double>(marked_) / static_cast<double>(round_packets_);
      alpha_ = (1 - gain_) * alpha_ + gain_ * std::min(1.0, fraction);
      marked_ = 0;
      round_packets_ = (ack.sent - ack.acked) / mtu_ + 1;
    }

    // One cut for each window of data.
    if (ack.acked <= reduced_until_) return;
    if (ack.marked) {
      set_rate(std::max(rate().scaled(1 - alpha_ / 2), min_rate_));
      reduced_until_ = ack.sent;
    } else if (step != Round::Step::kWithin) {
      set_rate(std::min(rate() + step_, line_rate_));
    }
  }

 private:
  void walk_own(StateWalk& walk) override { walk.inexact(); }

  double gain_;
  Bytes mtu_;
  Rate line_rate_;
  Rate step_;
  Rate min_rate_;
  double alpha_ = 1;
  Round round_;
  int64_t marked_ = 0;
  int64_t round_packets_ = 1;
  Bytes reduced_until_;
};

}  // namespace

Builtin dctcp() { return {"dctcp", kDctcpParameters, make_algorithm<Dctcp>}; }

}  // namespace rocelab
