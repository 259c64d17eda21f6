// Threads that do a round of tasks together, thousands of times a second.
//
// Each has a task of its own, whose data stays in its cache, and then takes any that nobody has
// begun. So a round never waits for a thread that is asleep or has no core.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace rocelab {

class Crew {
 public:
  // The caller of run_round() is one of the `size`. `task` must not throw.
  Crew(size_t size, std::function<void(size_t)> task);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  // Returns when each task has been done once.
  void run_round();

 private:
  struct alignas(64) Counter {
    std::atomic<uint64_t> value{0};
  };

  // Waiters spin for a moment, if there are cores enough, and then sleep.
  struct Bell {
    alignas(64) std::atomic<int> sleepers{0};
    std::mutex mutex;
    std::condition_variable rung;

    void ring();
  };

  void help(size_t member);
  void take_tasks(size_t member, uint64_t round);
  void wait_for(Bell& bell, const Counter& counter, uint64_t least) const;

  std::function<void(size_t)> task_;
  bool spins_;
  std::atomic<bool> is_dismissed_{false};
  std::vector<Counter> claims_;  // The last round in which each task was begun.
  Counter round_;
  Counter done_;  // Tasks, over all rounds.
  Bell start_;
  Bell finish_;
  std::vector<std::jthread> threads_;
};

}  // namespace rocelab
