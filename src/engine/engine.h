// Advances time in windows, each of several turns. Nothing that an actor does in a turn can reach
// another that runs in it, so each runs alone, and neither their order nor the thread that runs
// them can matter. Between windows, all actors stand at one time.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <vector>

#include "engine/crew.h"
#include "engine/lookahead.h"
#include "engine/shard.h"

namespace rocelab {

// Real time, over all turns.
struct ShardTimes {
  std::chrono::duration<double> all{};
  std::chrono::duration<double> slowest{};  // Of each turn.
  uint64_t turns = 0;
};

class Engine {
 public:
  static constexpr Duration kLongestFlight = 1_s;

  // An actor's id is its index in `shard_of`, whose values count from 0. Each shard gets a thread.
  Engine(const std::vector<uint32_t>& shard_of, Lookahead lookahead);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // These two are for before the first window. A letter must take from its side's lookahead to
  // kLongestFlight, and no two may reach one inlet at one instant or out of order.
  // A quiet inlet comes after the others, and is one that seldom has a letter.
  void add(ActorId id, Actor& actor, uint32_t inlets, bool has_quiet_inlet = false);
  Address address_of(ActorId from, ActorId to, uint32_t inlet);

  // Every event before this time has been handled.
  Time now() const { return now_; }
  // Time::never() once there is nothing left to do.
  Time next_event() const { return std::min(next_events_[0], next_events_[1]); }
  Time next_window_end() const {
    return next_event() == Time::never() ? next_event() : next_event() + window_;
  }

  // Runs the window that begins at the next event, cut short at `limit`, and then throws what an
  // actor threw. Requires next_event() < limit.
  void run_window(Time limit);
  // Moves the clock over a time with no events. Requires time <= next_event().
  void skip_to(Time time) { now_ = time; }
  // Lets `change` alter an actor's agenda between windows, from now() on.
  void alter(ActorId id, const std::function<void()>& change);

  // A leap in time takes every letter out of the post. It moves the actors' agendas as it sees fit,
  // and then posts letters again. Nothing may be left to happen before `time`.
  struct Lifted {
    Time arrival;
    ActorId to;
    Letter letter;  // Only the inlet of its stamp counts.
  };
  std::vector<Lifted> lift_letters();
  void resume_at(Time time, std::vector<Lifted> letters);
  // So far. It measures work, and is the same on any number of threads.
  uint64_t letters() const { return letters_; }

  // Even the turns that are too small to gain from it.
  void share_every_turn() { least_shared_ = 0; }
  // Shards then take turns on one thread.
  void time_shards(ShardTimes& times) { times_ = &times; }
  size_t shards() const { return shards_.size(); }
  uint64_t visits() const;
  void for_each_in_flight(
      const std::function<void(const Actor&, uint32_t inlet, const Letter&)>& visit) const;

 private:
  void run_turn(Time limit);
  void run_shard(size_t index) { shards_[index]->run_turn(turn_, shards_, crossings_); }
  void run_timed_shards();

  Lookahead lookahead_;
  Duration window_;
  Time now_;
  Shard::Turn turn_;
  std::array<Time, 2> next_events_{Time::never(), Time::never()};  // By side, as is the next.
  std::array<uint64_t, 2> last_letters_{};
  uint64_t letters_ = 0;
  uint64_t least_shared_;
  std::vector<std::unique_ptr<Shard>> shards_;
  std::vector<Inbox*> inboxes_;  // By actor.
  std::vector<Address> crossings_;
  ShardTimes* times_ = nullptr;
  std::optional<Crew> crew_;
};

}  // namespace rocelab
