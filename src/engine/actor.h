// What the engine runs: something with an agenda, that affects others only by letters that take
// time.
#pragma once

#include <cstdint>
#include <span>

#include "engine/agenda.h"
#include "engine/letter.h"

namespace rocelab {

using ActorId = uint32_t;

class Actor {
 public:
  explicit Actor(uint32_t slots) : agenda_(slots) {}
  Actor(const Actor&) = delete;
  Actor& operator=(const Actor&) = delete;
  virtual ~Actor() = default;

  // Handles these letters, which are in order, and every event before the end of the span.
  virtual void run(Span span, std::span<const Letter> letters) = 0;

  // A hint that run() will soon be called with these letters, which are not yet in order.
  // It comes once for each step, in order, so that each can follow pointers that the last fetched.
  static constexpr size_t kPrefetchSteps = 3;
  virtual void prefetch(size_t /*step*/, std::span<const Letter> /*letters*/) const {}

  Agenda& agenda() { return agenda_; }
  // Those that run() had not come to when it threw.
  size_t letters_left() const { return letters_left_; }

 protected:
  // The body of run(). At one instant, letters come before events.
  template <class OnLetter, class OnEvent>
  [[gnu::always_inline]] void merge(Span span, std::span<const Letter> letters, OnLetter on_letter,
                                    OnEvent on_event) {
    auto letter = letters.begin();
    try {
      for (;;) {
        const bool is_last = letter == letters.end();
        const Time until = is_last ? span.end : letter->time(span.start);
        for (auto event = agenda_.first(); event.time < until; event = agenda_.first())
          on_event(event.slot, event.time);
        if (is_last) return;
        on_letter(*letter++, until);
      }
    } catch (...) {
      letters_left_ = static_cast<size_t>(letters.end() - letter);
      throw;
    }
  }

 private:
  Agenda agenda_;
  size_t letters_left_ = 0;
};

}  // namespace rocelab
