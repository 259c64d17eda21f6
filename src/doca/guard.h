// The one way into users' code. If that code crashes, or runs for two seconds of CPU time, the
// call is abandoned and the process carries on. It is no sandbox: a wild write can still do harm.
#pragma once

#include <array>
#include <cstddef>

namespace rocelab {

struct Trap {
  bool hung = false;
  int signal = 0;
  void* address = nullptr;  // That it tried to use.
  // The innermost first, each inside the instruction that it was running. The rest are null.
  std::array<void*, 24> frames{};
};

// Null if the call returned; otherwise valid until this thread's next call.
const Trap* call_guarded(void (*function)(void*), void* argument);

// Nothing in `call` may need its destructor to run.
template <class Call>
const Trap* guarded(Call call) {
  return call_guarded([](void* held) { (*static_cast<Call*>(held))(); }, &call);
}

// Before this thread's first call. Then one that sleeps is a hang too, and not only one that spins.
void time_hangs_by_the_wall();

// Keeps a hang from abandoning our own code, called back by the user's, while it allocates.
class Uninterruptible {
 public:
  Uninterruptible();
  Uninterruptible(const Uninterruptible&) = delete;
  Uninterruptible& operator=(const Uninterruptible&) = delete;
  ~Uninterruptible();
};

// Memory that ends where a forbidden region begins, so that overrunning it traps at once.
class FencedMemory {
 public:
  FencedMemory();
  FencedMemory(const FencedMemory&) = delete;
  FencedMemory& operator=(const FencedMemory&) = delete;
  ~FencedMemory();

  std::byte* end() const { return start_ + kHalf; }
  bool is_in_fence(const void* address) const {
    return address >= end() && address < end() + kHalf;
  }

 private:
  static constexpr size_t kHalf = 65536;  // A whole number of pages on any machine.

  std::byte* start_;
};

}  // namespace rocelab
