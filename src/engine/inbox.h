// Where an actor's letters wait, and all that a sender touches of it: one cache line.
#pragma once

#include <vector>

#include "core/branchless.h"
#include "engine/actor.h"
#include "engine/tray.h"

namespace rocelab {

class Shard;

class alignas(64) Inbox {
 public:
  template <class Content>
  [[gnu::always_inline]] void post(Time arrival, uint32_t inlet, const Content& content) {
    if (asleep_) [[unlikely]] {
      wake();
    }
    next_ = earlier_of(next_, arrival);
    Letter& letter = tray_.add();
    letter.stamp = stamp_of(arrival, inlet);
    letter.fill(content);
  }

  // Until its turn is over, a sender may still change a letter. It is the one at the count() of the
  // time when it was posted.
  uint32_t count() const { return static_cast<uint32_t>(tray_.letters().size()); }
  Letter& posted(uint32_t index) { return tray_.letters()[index]; }

 private:
  friend class Shard;
  friend class Engine;

  void wake();

  Tray tray_;
  Time next_ = Time::never();  // Of its letters, and of its actor's own events.
  Actor* actor_ = nullptr;
  Shard* shard_ = nullptr;
  // Letters over long links are set aside in a heap, or each window would sort them again.
  std::unique_ptr<std::vector<Letter>> far_;
  uint8_t side_ = 0;
  bool asleep_ = false;
  bool in_order_ = false;         // It has one sender, and needs no sort. That gains up to 11%.
  bool has_quiet_inlet_ = false;  // Its few letters are then put in their places by insertion.
};

static_assert(sizeof(Inbox) == 64);

// How to reach one inlet of one actor.
struct Address {
  Inbox* inbox = nullptr;
  uint32_t inlet = 0;
};

}  // namespace rocelab
