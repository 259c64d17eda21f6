// Advances time in windows. Nothing that an actor does reaches another sooner than the lookahead,
// so within a window of that length each actor runs alone, and their order cannot matter.
#pragma once

#include <functional>
#include <vector>

#include "core/units.h"
#include "engine/actor.h"
#include "engine/due_tree.h"

namespace rocelab {

class Engine {
 public:
  // An actor's id is its index. `inlets` is how many slots, in all, other actors post to.
  Engine(std::vector<Actor*> actors, size_t inlets, Duration lookahead);

  // Every event before this time has been handled.
  Time now() const { return now_; }
  // Time::never() once there is nothing left to do.
  Time next_event() const { return std::min(first_awake_, sleepers_.earliest()); }

  // Runs the window that begins at the next event, cut short at `limit`.
  // Requires next_event() < limit.
  void run_window(Time limit);

  // Moves the clock over a time with no events. Requires time <= next_event().
  void skip_to(Time time) { now_ = time; }

  // Lets `change` alter an actor's agenda between windows, from now() on.
  void alter(ActorId id, const std::function<void()>& change);

  uint64_t visits() const { return visits_; }

 private:
  struct Entry {
    Actor* actor = nullptr;
    Time next = Time::never();
    bool awake = false;
  };

  void wake(ActorId id, Time next);
  void wake_sleepers_before(Time end);
  void run_awake(Time start, Time end);
  void deliver_notices();

  Duration lookahead_;
  Time now_;
  std::vector<Entry> entries_;
  // Actors with an event soon are kept in a list; the others cost nothing until they are due.
  std::vector<ActorId> awake_;
  Time first_awake_ = Time::never();
  DueTree sleepers_;
  Outbox outbox_;
  uint64_t visits_ = 0;
};

}  // namespace rocelab
