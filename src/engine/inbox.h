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
    expect(arrival);
    post_quietly(stamp_of(arrival, inlet), content);
  }

  // The two halves of that, for a sender with many letters. It must announce the first of them.
  template <class Content>
  [[gnu::always_inline]] void post_quietly(Stamp stamp, const Content& content) {
    Letter& letter = tray_.add();
    letter.stamp = stamp;
    letter.fill(content);
  }
  [[gnu::always_inline]] void expect(Time arrival) {
    if (asleep_) [[unlikely]] {
      wake();
    }
    next_ = earlier_of(next_, arrival);
  }

  // Until its turn is over, a sender may still change its own letters among these.
  std::span<Letter> posted() const { return tray_.letters(); }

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
