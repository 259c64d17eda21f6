// Judges from three stretches in a row how steady some flows are, and how far they can be trusted
// to go on so.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/units.h"

namespace rocelab {

struct RateSample {
  static constexpr size_t kStretches = 3;

  std::array<Rate, kStretches> rates{};
  Rate mean{};
  // An application's flows may feed each other. Those whose rates differ by no more than a message
  // or two are taken to have one rate. It is zero for a plain flow.
  int64_t messages = 0;
};

class SteadyRates {
 public:
  // These are the errors that a leap may add, as shares of its length.
  static constexpr double kOfAJob = 0.006;
  static constexpr double kOfAFlow = 0.03;

  // `window` is the three stretches' time.
  SteadyRates(std::span<const RateSample> flows, Duration window);

  Rate rate_of(size_t flow) const { return teams_[team_of_[flow]].mean; }
  // In the last stretch alone.
  Rate latest_rate_of(size_t flow) const;
  // The likely error of that rate, once so much has been skipped since the flows settled.
  double error_of(size_t flow, Duration skipped) const;
  // The most that may be skipped in all.
  Duration reach() const;

 private:
  struct Team {
    std::array<double, RateSample::kStretches> sums{};
    Rate mean{};
    int64_t flows = 0;
    double tolerance = 0;
    double spread = 0;  // Of its stretches' rates, as a share of their mean.
    double drift = 0;   // The part of that which may be a trend, and so may grow.

    void add(const RateSample& flow);
    void judge();
  };

  void form_teams(std::span<const RateSample> flows);
  void judge_trends_together();

  Duration window_;
  std::vector<Team> teams_;  // The last has every flow.
  std::vector<size_t> team_of_;
};

}  // namespace rocelab
