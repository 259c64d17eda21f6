// Measures the rates of the flows that are running, for as long as they stay the same flows, and
// leaps when all are steady. After each leap it runs a stretch in full, to see how wrong that was.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "skip/steady_leap.h"
#include "skip/steady_rates.h"

namespace rocelab {

// How wrong the leaps so far may have been, in time.
struct SteadyDoubts {
  int64_t samples = 0;
  std::map<FlowId, Duration> of_flows{};
  Duration of_jobs{};
  Duration of_grains{};  // The part of that which comes of whole messages.
  // A controller that was on its way somewhere stays behind after a leap. This is the most
  // that a plain flow's rate may then be out by, which is twice its mean error in the leap.
  double lag = 0;
  double worst_of_jobs = 0;  // As a share of one leap.
  // How often each thing kept it from leaping.
  std::map<std::string_view, int64_t> obstacles{};
};

class SteadySearch {
 public:
  explicit SteadySearch(FabricState& state) : state_(state) {}

  bool is_due() const {
    return state_.now() >= next_mark_ && state_.fabric().engine().letters() >= next_letters_;
  }
  // Returns the hops that it leapt over. The run must go on from `limit` at the latest.
  int64_t look(Time limit);
  // Something else has moved the fabric.
  void start_again() { rest({}); }
  const SteadyDoubts& doubts() const { return doubts_; }

 private:
  // Its time leaves out the leaps. That of an application's flow is of its last completion.
  struct Reading {
    Time at;
    Bytes acked;
    int64_t messages;
  };
  struct Mark {
    Time at;
    Duration settled;  // Of packets, since the flows were last others.
    std::vector<Reading> readings{};
    Bytes queued{};
    double queued_byte_seconds = 0;  // As if the leaps since then had come before it.
    std::optional<FabricState::Snapshot> snapshot{};
  };
  struct LastLeap {
    Duration length;
    std::vector<Rate> rates{};
    std::vector<double> errors{};
  };

  void begin(Time limit);
  void add_mark();
  // Empty if some flow has done too little to tell.
  std::vector<RateSample> samples() const;
  // The oldest that has a snapshot.
  const Mark& baseline() const;
  std::string_view obstacle();
  double queued_byte_seconds() const;
  Duration reach_of_queues() const;
  void check_last_leap(const SteadyRates& rates);
  int64_t leap(const SteadyRates& rates, Duration reach, Time limit);
  void charge(std::span<const double> errors, Duration length, Duration grain);
  void plan_next(Duration after);
  void rest(std::string_view obstacle);

  FabricState& state_;
  Time first_look_ = Time::never();
  Time next_mark_;
  uint64_t next_letters_ = 0;
  int failures_ = 0;
  std::optional<Time> since_;
  uint64_t commands_ = 0;
  std::vector<FlowId> flows_;
  std::deque<Mark> marks_;
  int64_t marks_made_ = 0;
  Duration hidden_;   // All leaps.
  Duration skipped_;  // Those since `since_`.
  Duration last_reach_;
  std::optional<LastLeap> last_leap_;
  std::vector<NicTap*> taps_;
  SteadyDoubts doubts_;
};

}  // namespace rocelab
