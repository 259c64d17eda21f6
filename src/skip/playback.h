// Runs the applications while the fabric stands still. A leap says when their messages are done,
// and hears what they post. It needs to know nothing else of them, so it serves any job.
#pragma once

#include <queue>
#include <vector>

#include "skip/fabric_state.h"

namespace rocelab {

class Playback final : private BusDetour, private Verbs {
 public:
  // It takes the letters out of the engine, so resume() must follow.
  explicit Playback(FabricState& state);
  Playback(const Playback&) = delete;
  Playback& operator=(const Playback&) = delete;

  Time next_event() const { return events_.empty() ? Time::never() : events_.top().arrival; }
  // At one instant, these come before run_until().
  void tell(FlowId flow, bool is_own_request, int64_t count, Time now);
  // Handles all that is due by now.
  void run_until(Time now);
  // Those that have reached their NICs, in order. The caller takes them away.
  std::vector<TapEvent>& posts() { return posts_; }
  // Whether it has done so much that the run should look up.
  bool is_tired() const { return handled_ > kMostEvents; }

  // The NIC is to get this post again when its own clock comes to it.
  void post_later(const TapEvent& post);
  // The fabric goes on, so much later than it stopped.
  void resume(Duration length);

 private:
  static constexpr uint64_t kMostEvents = 2'000'000;
  static constexpr uint32_t kTimer = kMostInlets - 1;

  struct IsLater {
    bool operator()(const Engine::Lifted& a, const Engine::Lifted& b) const {
      return a.arrival != b.arrival ? a.arrival > b.arrival : a.letter.inlet() > b.letter.inlet();
    }
  };

  void send(const Engine::Lifted& letter) override { events_.push(letter); }
  void post(FlowId flow, const WorkRequest& request, Time now) override;
  void handle(const Engine::Lifted& event);
  void follow_timer(ActorId id);
  const Nic& nic_at(ActorId id) const { return fabric_.host(id); }

  FabricState& state_;
  Fabric& fabric_;
  ActorId first_bus_;
  Time stopped_at_;
  std::vector<Engine::Lifted> frames_;
  std::vector<Engine::Lifted> doorbells_;  // That are to ring again.
  std::priority_queue<Engine::Lifted, std::vector<Engine::Lifted>, IsLater> events_;
  std::vector<Time> timers_;  // By actor: the soonest that has an event.
  std::vector<TapEvent> posts_;
  bool is_answering_ = false;
  uint64_t handled_ = 0;
};

}  // namespace rocelab
