// Looks out for a fabric that repeats itself, and then leaps. It first listens for a rhythm in the
// NICs' completions, which is cheap, and only then compares whole states.
#pragma once

#include <optional>

#include "skip/exact_leap.h"

namespace rocelab {

class PeriodSearch {
 public:
  explicit PeriodSearch(FabricState& state) : state_(state), next_look_(gap()) {}

  // A window must end there.
  Time next_stop() const { return stop_; }
  bool has_stopped() const { return !period_.is_zero(); }
  bool is_due() const {
    return stop_ == Time::never() ? state_.fabric().engine().letters() >= next_look_
                                  : state_.fabric().next_event() >= stop_;
  }
  // Returns the hops that it leapt over. The run must go on from `limit` at the latest.
  int64_t look(Time limit);
  // Something else has moved the fabric.
  void give_up() { rest(false); }

 private:
  // It hears of a plain flow's completions, only so that they are in the journal.
  class Nobody final : public Application {};

  uint64_t gap() const;
  void begin_listening(Time limit);
  void listen();
  std::optional<Duration> find_rhythm();
  int64_t compare(Time limit);
  void judge_rhythm(bool has_lasted);
  void rest(bool has_gained);

  FabricState& state_;
  Nobody nobody_;
  int failures_ = 0;
  int false_rhythms_ = 0;
  uint64_t next_look_;  // In letters.
  std::optional<Time> listening_since_;
  uint64_t listened_from_ = 0;
  uint64_t commands_ = 0;
  std::vector<FlowId> plain_;
  std::vector<NicTap*> taps_;  // The first is the one that last broke a rhythm.
  std::vector<FlowId> working_;
  std::optional<PeriodEnd> start_;
  Duration period_;
  Time stop_ = Time::never();
};

}  // namespace rocelab
