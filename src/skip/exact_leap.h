// A fabric that has come back to the state of one period ago will go round again, for as long as
// its applications feed it as they did. Those periods are not simulated, and no result changes.
#pragma once

#include <unordered_map>

#include "skip/backlog.h"
#include "skip/playback.h"

namespace rocelab {

// What a period began or ended with.
struct PeriodEnd {
  struct Flow {
    FlowId id;
    int64_t completed;
    Bytes acked;
    LeapBacklog unsent;
  };

  PeriodEnd(FabricState& state, Time since, std::span<const FlowId> working);

  FabricState::Snapshot snapshot;
  std::vector<Flow> flows;
};

class ExactLeap {
 public:
  // The walk of `end` repeats that of `start`, and the taps' journals cover the time between.
  ExactLeap(FabricState& state, const PeriodEnd& start, const PeriodEnd& end);

  // The periods that it could at best go on for, before `limit`.
  int64_t most_periods(Time limit) const;
  // Returns the hops that it stood for.
  int64_t make(Time limit);

 private:
  // An application's queue pair. Its NIC cannot tell when posts come to a long enough backlog. If
  // it has none, they must come just as they did.
  struct Fed {
    FlowId flow;
    int64_t messages;  // In a period, as are the bytes.
    Bytes bytes;
    bool is_backlogged;
    LeapBacklog unsent;  // At the start of the period.
    std::vector<TapEvent> posts{};
    size_t posts_seen = 0;
  };

  bool can_begin_period() const;
  // Returns whether the applications did nothing that the fabric could tell from before.
  bool play_period(Playback& playback, Duration shift);
  bool check_posts(Playback& playback, Duration shift);
  void end_period();
  void owe_what_was_told();
  void shorten_flows(int64_t periods);

  FabricState& state_;
  const PeriodEnd& start_;
  const PeriodEnd& end_;
  Duration period_;
  int64_t room_ = std::numeric_limits<int64_t>::max();  // The periods that plain flows will last.
  std::vector<Fed> fed_;
  std::unordered_map<FlowId, size_t> fed_by_flow_;
  std::vector<TapEvent> script_;  // The period's completions, and the posts that must come.
  size_t played_ = 0;
  size_t posts_checked_ = 0;
};

}  // namespace rocelab
