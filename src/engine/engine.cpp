#include "engine/engine.h"

#include <algorithm>
#include <stdexcept>

namespace rocelab {
namespace {

// Passing over an actor this many times is cheaper than putting it to sleep and waking it.
constexpr int64_t kWindowsAwake = 8;

}  // namespace

Engine::Engine(std::vector<Actor*> actors, size_t inlets, Duration lookahead)
    : lookahead_(std::min(lookahead, Agenda::kReach / 4)),
      entries_(actors.size()),
      sleepers_(static_cast<uint32_t>(actors.size())),
      outbox_(inlets) {
  if (lookahead <= Duration()) throw std::invalid_argument("the lookahead must be positive");
  for (ActorId id = 0; id < actors.size(); ++id) {
    entries_[id] = {.actor = actors[id], .next = actors[id]->agenda().first_time()};
    sleepers_.set(id, entries_[id].next);
  }
}

void Engine::run_window(Time limit) {
  const Time start = next_event();
  const Time end = std::min(start + lookahead_, limit);
  now_ = start;
  wake_sleepers_before(end);
  run_awake(start, end);
  now_ = end;
  deliver_notices();
}

void Engine::alter(ActorId id, const std::function<void()>& change) {
  Agenda& agenda = entries_[id].actor->agenda();
  agenda.advance_to(now_);
  change();
  wake(id, agenda.first_time());
}

inline void Engine::wake(ActorId id, Time next) {
  Entry& entry = entries_[id];
  if (!entry.awake) {
    entry.awake = true;
    awake_.push_back(id);
    if (entry.next != Time::never()) sleepers_.set(id, Time::never());
  }
  entry.next = next;
  first_awake_ = std::min(first_awake_, next);
}

void Engine::wake_sleepers_before(Time end) {
  while (sleepers_.earliest() < end) {
    const ActorId id = sleepers_.next_due(0, end - 1_ps);
    wake(id, entries_[id].next);
  }
}

void Engine::run_awake(Time start, Time end) {
  const Time horizon = end + lookahead_ * kWindowsAwake;
  Time first = Time::never();
  size_t kept = 0;
  for (const ActorId id : awake_) {
    Entry& entry = entries_[id];
    if (entry.next < end) {
      entry.actor->agenda().advance_to(start);
      entry.actor->run_until(end, outbox_);
      entry.next = entry.actor->agenda().first_time();
      ++visits_;
    } else if (entry.next >= horizon) {
      // Only after a window of idleness: an actor that just ran usually gets a notice at once.
      entry.awake = false;
      if (entry.next != Time::never()) sleepers_.set(id, entry.next);
      continue;
    }
    awake_[kept++] = id;
    first = std::min(first, entry.next);
  }
  awake_.resize(kept);
  first_awake_ = first;
}

void Engine::deliver_notices() {
  for (size_t i = 0; i < outbox_.count_; ++i) {
    const auto& [inlet, time] = outbox_.notices_[i];
    Agenda& agenda = entries_[inlet.actor].actor->agenda();
    agenda.advance_to(now_);
    agenda.set(inlet.slot, time);
    wake(inlet.actor, agenda.first_time());
  }
  outbox_.count_ = 0;
}

}  // namespace rocelab
