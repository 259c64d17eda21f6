// What the engine runs: something with an agenda, that affects others only after a delay.
#pragma once

#include <cstdint>
#include <vector>

#include "core/units.h"
#include "engine/agenda.h"

namespace rocelab {

using ActorId = uint32_t;

// One slot of another actor's agenda.
struct Inlet {
  ActorId actor = 0;
  uint32_t slot = 0;
};

// Events that actors set for each other. The engine delivers them after the window.
class Outbox {
 public:
  struct Notice {
    Inlet inlet;
    Time time;
  };

  // Takes a condition, instead of being called under one, because it is unpredictable.
  void post_if(bool wanted, Inlet inlet, Time time) {
    notices_[count_] = {inlet, time};
    count_ += wanted ? 1 : 0;
  }

 private:
  friend class Engine;

  explicit Outbox(size_t inlets) : notices_(inlets + 1) {}

  std::vector<Notice> notices_;
  size_t count_ = 0;
};

class Actor {
 public:
  explicit Actor(uint32_t slots) : agenda_(slots) {}
  Actor(const Actor&) = delete;
  Actor& operator=(const Actor&) = delete;
  virtual ~Actor() = default;

  // Handles every event before `end`. It may post to each inlet once in a window.
  virtual void run_until(Time end, Outbox& outbox) = 0;

  Agenda& agenda() { return agenda_; }

 private:
  Agenda agenda_;
};

}  // namespace rocelab
