// Advances time in windows. Nothing that an actor does reaches another sooner than the lookahead,
// so within a window of that length each actor runs alone, and neither their order nor the thread
// that runs them can matter.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <vector>

#include "engine/crew.h"
#include "engine/shard.h"

namespace rocelab {

// Real time, over all windows.
struct ShardTimes {
  std::chrono::duration<double> all{};
  std::chrono::duration<double> slowest{};  // Of each window.
  uint64_t windows = 0;
};

class Engine {
 public:
  static constexpr Duration kLongestFlight = 1_s;

  // An actor's id is its index in `shard_of`, whose values count from 0. Each shard gets a thread.
  Engine(const std::vector<uint32_t>& shard_of, Duration lookahead);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // These two are for before the first window. A letter must take from the lookahead to
  // kLongestFlight, and no two may reach one inlet at one instant or out of order.
  void add(ActorId id, Actor& actor, uint32_t inlets);
  Address address_of(ActorId from, ActorId to, uint32_t inlet);

  // Every event before this time has been handled.
  Time now() const { return span_.end; }
  // Time::never() once there is nothing left to do.
  Time next_event() const { return next_event_; }
  Time next_window_end() const {
    return next_event_ == Time::never() ? next_event_ : next_event_ + lookahead_;
  }

  // Runs the window that begins at the next event, cut short at `limit`, and then throws what an
  // actor threw. Requires next_event() < limit.
  void run_window(Time limit);
  // Moves the clock over a time with no events. Requires time <= next_event().
  void skip_to(Time time) { span_ = {time, time}; }
  // Lets `change` alter an actor's agenda between windows, from now() on.
  void alter(ActorId id, const std::function<void()>& change);

  // Even the windows that are too small to gain from it.
  void share_every_window() { least_shared_ = 0; }
  // Shards then take turns on one thread.
  void time_shards(ShardTimes& times) { times_ = &times; }
  size_t shards() const { return shards_.size(); }
  uint64_t visits() const;
  void for_each_in_flight(
      const std::function<void(const Actor&, uint32_t inlet, const Letter&)>& visit) const;

 private:
  void run_shard(size_t index) { shards_[index]->run_window(span_, windows_, shards_, crossings_); }
  void run_timed_shards();

  Duration lookahead_;
  Span span_;
  Time next_event_ = Time::never();
  uint64_t windows_ = 0;
  uint64_t last_letters_ = 0;
  uint64_t least_shared_;
  std::vector<std::unique_ptr<Shard>> shards_;
  std::vector<Inbox*> inboxes_;  // By actor.
  std::vector<Address> crossings_;
  ShardTimes* times_ = nullptr;
  std::optional<Crew> crew_;
};

}  // namespace rocelab
