// The fabric stands still, with its queues and its controllers, while each flow goes on at its mean
// rate. Applications run as ever, and the leap ends as soon as they do something new.
#pragma once

#include <unordered_map>

#include "engine/due_tree.h"
#include "skip/backlog.h"
#include "skip/playback.h"

namespace rocelab {

class SteadyLeap {
 public:
  struct Flow {
    FlowId id;
    Rate rate;  // Of payload.
  };

  // The fabric's totals will grow as they did between the snapshots, of which the later is of now.
  SteadyLeap(FabricState& state, const FabricState::Snapshot& earlier,
             const FabricState::Snapshot& later, std::span<const Flow> flows);

  // How long it could at best go on for, before `limit` or the end of some flow.
  Duration room(Time limit) const;
  // Returns the hops that it stood for. It may end sooner than `length`.
  int64_t make(Duration length);
  // Whether it ended because an application did something new.
  bool has_seen_change() const { return !new_posts_.empty() || has_run_dry_; }
  // A job's messages come whole, and so a leap may put it out by about this much.
  Duration grain() const;

 private:
  // An application's queue pair.
  struct Fed {
    Flow flow;
    SendingHabits habits;
    int64_t begun = 0;         // The messages that stand still in the fabric.
    int64_t reserve = 0;       // So many stay to come, so that a transfer ends with real packets.
    LeapBacklog unanswered{};  // As its application sees them.
    LeapBacklog to_arrive{};
    Bytes posted{};  // What the NIC has yet to begin, with all that was posted in the leap.
    Time due{};      // Of its next message, if that has been posted.
    bool is_waiting = false;
  };

  void add_fed(const Flow& flow);
  Time play(Playback& playback, Time end);
  // These two return whether the leap can go on.
  bool take_posts(Playback& playback, bool is_ending);
  bool serve(Playback& playback, uint32_t index, Time now);
  void plan(uint32_t index, Time now);
  void respool(const Fed& fed, Skipping::Stretch time);
  void move_controllers(Duration length);

  FabricState& state_;
  const FabricState::Snapshot& earlier_;
  const FabricState::Snapshot& later_;
  std::vector<Flow> plain_;
  std::vector<Fed> fed_;
  std::unordered_map<FlowId, uint32_t> fed_by_flow_;
  DueTree agenda_;
  std::vector<TapEvent> new_posts_;  // These end the leap, and go to their NICs after it.
  bool has_run_dry_ = false;
};

}  // namespace rocelab
