// Swift (Kumar et al., SIGCOMM 2020), Algorithm 1, with its flow-based scaling of the target.
//
// Hosts add no delay here, so there is only the fabric window. It starts at the path's BDP. The
// paper has no table of defaults: beta, max_mdf and the scaling's shape are those that htsim uses,
// and the target is the path's own base RTT plus a margin, in place of a constant for each hop.
#include <algorithm>
#include <array>
#include <cmath>

#include "cc/builtin.h"

namespace rocelab {
namespace {

using enum ParameterUnit;

constexpr auto kSwiftParameters = std::to_array<Parameter>({
    {"ai", kReal, 1, 0, 1000},
    {"beta", kReal, 0.8, 0, 1},
    {"max_mdf", kReal, 0.5, 0, 0.99},
    {"base_target", kMicroseconds, kAuto, 0.1, 1e6},
    {"fs_range", kMicroseconds, 100, 0, 1e6},
    {"fs_min_cwnd", kReal, 0.1, 0.001, 1},
    {"fs_max_cwnd", kReal, 100, 2, 1e6},
    {"min_cwnd", kReal, 0.001, 1e-6, 1},
    {"retx_reset", kCount, 5, 1, 1000},
});

constexpr Duration kUsualMargin = 10_us;

class Swift final : public FlowController {
 public:
  static constexpr Needs kNeeds{.feedback = Feedback::kTimestamp,
                                .sets_window = true,
                                .ack_every_packet = true,
                                .repace = true};

  struct Settings {
    double ai;
    double beta;
    double max_mdf;
    std::optional<Duration> base_target;
    Duration fs_range;
    double fs_low;  // 1 / sqrt(fs_max_cwnd)
    double fs_high;
    double min_cwnd;
    int64_t retx_reset;

    static Settings from(const Parameters& p) {
      return {.ai = p.real("ai"),
              .beta = p.real("beta"),
              .max_mdf = p.real("max_mdf"),
              .base_target = p.time_unless_auto("base_target"),
              .fs_range = p.time("fs_range"),
              .fs_low = 1 / std::sqrt(p.real("fs_max_cwnd")),
              .fs_high = 1 / std::sqrt(p.real("fs_min_cwnd")),
              .min_cwnd = p.real("min_cwnd"),
              .retx_reset = p.count("retx_reset")};
    }
  };

  Swift(const Settings& settings, const FlowContext& flow)
      : FlowController(flow.line_rate),
        settings_(settings),
        mtu_(flow.mtu),
        line_rate_(flow.line_rate),
        base_target_(settings.base_target.value_or(flow.base_rtt + kUsualMargin)),
        cwnd_(std::max(ratio(flow.bdp, flow.mtu), 1.0)),
        max_cwnd_(std::max(cwnd_, ratio(bytes_sent_in(target_delay(), flow.line_rate), flow.mtu))) {
    apply(flow.base_rtt);
  }

  void on_ack(const AckEvent& ack) override {
    const double acked = ratio(ack.acked - std::exchange(acked_, ack.acked), mtu_);
    const Duration target = target_delay();
    timeouts_ = 0;
    if (!ack.nak && ack.rtt < target) {
      cwnd_ += settings_.ai * acked / std::max(cwnd_, 1.0);
    } else if (ack.now - last_decrease_ >= ack.rtt) {
      const double cut = ack.nak ? 1 : settings_.beta * ratio(ack.rtt - target, ack.rtt);
      cwnd_ *= 1 - std::min(cut, settings_.max_mdf);
      last_decrease_ = ack.now;
    }
    apply(ack.rtt);
  }

  void on_timeout(Time now) override {
    if (++timeouts_ >= settings_.retx_reset) {
      cwnd_ = settings_.min_cwnd;
    } else if (now - last_decrease_ >= rtt_) {
      cwnd_ *= 1 - settings_.max_mdf;
      last_decrease_ = now;
    }
    apply(rtt_);
  }

 private:
  void walk_own(StateWalk& walk) override {
    walk.inexact();
    walk.instant(last_decrease_);
  }

  // A small window means many flows, which need a longer queue to tell them apart.
  Duration target_delay() const {
    const double along =
        (1 / std::sqrt(cwnd_) - settings_.fs_low) / (settings_.fs_high - settings_.fs_low);
    return base_target_ + settings_.fs_range.scaled(std::clamp(along, 0.0, 1.0));
  }

  // Below one packet, the window becomes a gap of rtt / cwnd between packets.
  void apply(Duration rtt) {
    rtt_ = rtt;
    cwnd_ = std::clamp(cwnd_, settings_.min_cwnd, max_cwnd_);
    set_window(mtu_.scaled(std::max(cwnd_, 1.0)));
    set_rate(cwnd_ >= 1 ? line_rate_
                        : std::min(line_rate_, rate_of(mtu_, std::max(rtt, 1_ns)).scaled(cwnd_)));
  }

  const Settings& settings_;
  Bytes mtu_;
  Rate line_rate_;
  Duration base_target_;
  double cwnd_;  // Packets.
  double max_cwnd_;
  Bytes acked_;
  Time last_decrease_;
  Duration rtt_;
  int64_t timeouts_ = 0;  // Since the last ACK.
};

}  // namespace

Builtin swift() { return {"swift", kSwiftParameters, make_algorithm<Swift>}; }

}  // namespace rocelab
