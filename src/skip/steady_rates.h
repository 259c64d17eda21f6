// Judges from three stretches in a row how steady some flows are, and how far they can be trusted
// to go on so.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/units.h"
#include "scenario/topology.h"

namespace rocelab {

struct RateSample {
  static constexpr size_t kStretches = 3;

  std::array<Rate, kStretches> rates{};
  Rate mean{};
  NodeId destination = 0;
  int64_t messages = 0;  // Of an application's flow. It is zero for a plain one.
};

// Flows that are told apart only by noise are a team, and go on at its mean rate. Those of an
// application may feed each other, and those of an incast take turns to be the quickest.
class SteadyRates {
 public:
  // These are the errors that a leap may add, as shares of its length.
  static constexpr double kOfAJob = 0.006;
  static constexpr double kOfAFlow = 0.015;

  // `window` is the three stretches' time.
  SteadyRates(std::span<const RateSample> flows, Duration window);

  Rate rate_of(size_t flow) const { return teams_[team_of_[flow]].mean; }
  // In the last stretch alone.
  Rate latest_rate_of(size_t flow) const;
  // The likely error of that rate, once so much has been skipped since the flows settled.
  double error_of(size_t flow, Duration skipped) const;
  // How far the flow itself might have strayed from its team in that time, as a share of it.
  double stray_of(size_t flow, Duration skipped) const;
  // The most that may be skipped in all.
  Duration reach() const;

 private:
  struct Team {
    std::array<double, RateSample::kStretches> sums{};
    Rate mean{};
    int64_t flows = 0;
    double tolerance = 0;
    double spread = 0;   // Of its stretches' rates, as a share of their mean.
    double drift = 0;    // The part of that which may be a trend, and so may grow.
    double scatter = 0;  // The standard deviation of its flows' means, as a share too.

    void add(const RateSample& flow);
    void judge();
  };

  void team_up_fed(std::span<const RateSample> flows, std::span<const size_t> by_rate);
  void team_up_incast(std::span<const RateSample> flows, std::span<const size_t> members);
  void judge_trends_together();

  Duration window_;
  std::vector<Team> teams_;  // The last has every flow.
  std::vector<size_t> team_of_;
};

}  // namespace rocelab
