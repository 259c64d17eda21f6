#include "engine/crew.h"

#include <chrono>

#include "core/process.h"

namespace rocelab {
namespace {

// Waking a sleeper takes some tens of microseconds, which is most of a window.
constexpr std::chrono::microseconds kLongestSpin(400);
constexpr int kLooksAtATime = 64;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

Crew::Crew(size_t size, std::function<void(size_t)> task)
    : task_(std::move(task)), spins_(size <= usable_cores()), claims_(size) {
  try {
    for (size_t member = 1; member < size; ++member)
      threads_.emplace_back([this, member] { help(member); });
  } catch (const std::system_error&) {
    // Those that there are take the others' tasks.
  }
}

Crew::~Crew() {
  is_dismissed_ = true;
  ++round_.value;
  start_.ring();
}

void Crew::Bell::ring() {
  if (sleepers == 0) return;
  const std::scoped_lock lock(mutex);
  rung.notify_all();
}

void Crew::wait_for(Bell& bell, const Counter& counter, uint64_t least) const {
  using Clock = std::chrono::steady_clock;
  for (const auto end = Clock::now() + kLongestSpin; spins_ && Clock::now() < end;) {
    for (int look = 0; look < kLooksAtATime; ++look, relax()) {
      if (counter.value >= least) return;
    }
    // The thread that we wait for may want this very core.
    std::this_thread::yield();
  }
  ++bell.sleepers;
  std::unique_lock lock(bell.mutex);
  bell.rung.wait(lock, [&] { return counter.value >= least; });
  --bell.sleepers;
}

void Crew::run_round() {
  const uint64_t round = ++round_.value;
  start_.ring();
  take_tasks(0, round);
  wait_for(finish_, done_, round * claims_.size());
}

void Crew::help(size_t member) {
  for (uint64_t round = 0;;) {
    wait_for(start_, round_, round + 1);
    round = round_.value;
    if (is_dismissed_) return;
    take_tasks(member, round);
  }
}

void Crew::take_tasks(size_t member, uint64_t round) {
  const size_t size = claims_.size();
  for (size_t turn = 0; turn < size; ++turn) {
    const size_t task = (member + turn) % size;
    uint64_t last = round - 1;
    if (claims_[task].value != last || !claims_[task].value.compare_exchange_strong(last, round))
      continue;
    task_(task);
    if (++done_.value == round * size) finish_.ring();
  }
}

}  // namespace rocelab
