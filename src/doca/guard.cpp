// Signal handlers belong to the process, so this file holds shared state: the handlers that ours
// replaced, written once. All else is per thread.
#include "doca/guard.h"

#include <execinfo.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <ctime>
#include <system_error>
#include <vector>

namespace rocelab {
namespace {

// Debuggers pass this one through quietly, and its clock stands still at a breakpoint.
constexpr int kTickSignal = SIGVTALRM;
constexpr long kTickNanoseconds = 250'000'000;
constexpr int kTicksToHang = 8;
constexpr std::array kSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, kTickSignal};

struct GuardState {
  sigjmp_buf escape{};
  volatile sig_atomic_t inside = 0;
  volatile sig_atomic_t ticks = 0;
  volatile sig_atomic_t uninterruptible = 0;
  volatile sig_atomic_t tracing = 0;
  bool ready = false;
  clockid_t clock = CLOCK_THREAD_CPUTIME_ID;
  void* handler_caller = nullptr;
  Trap trap;
};

constinit thread_local GuardState state;

void on_signal(int signal, siginfo_t* info, void* context);

using Actions = std::array<struct sigaction, NSIG>;

// Installs ours on first use.
const Actions& earlier_actions() {
  static const Actions kEarlier = [] {
    // Its first call loads the unwinder, which a handler must not do.
    backtrace(state.trap.frames.data(), 1);
    struct sigaction action {};
    action.sa_sigaction = on_signal;
    // With no signal blocked in the handler, leaving it needs no system call to mend the mask.
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
    Actions earlier{};
    for (const int signal : kSignals)
      sigaction(signal, &action, &earlier[static_cast<size_t>(signal)]);
    return earlier;
  }();
  return kEarlier;
}

void on_signal(int signal, siginfo_t* info, void* /*context*/) {
  if (signal == kTickSignal) {
    if (state.inside == 0 || state.tracing != 0) return;
    state.ticks = state.ticks + 1;
    if (state.ticks < kTicksToHang || state.uninterruptible != 0) return;
  } else if (state.inside == 0) {
    // The fault is our own, and must look like one.
    sigaction(signal, &earlier_actions()[static_cast<size_t>(signal)], nullptr);
    if (info->si_code <= 0 || signal == SIGTRAP) raise(signal);
    return;
  }
  // Walking a wrecked stack can fault again, which then ends the walk.
  if (state.tracing == 0) {
    state.tracing = 1;
    state.trap = {.hung = signal == kTickSignal, .signal = signal, .address = info->si_addr};
    state.handler_caller = __builtin_return_address(0);
    backtrace(state.trap.frames.data(), static_cast<int>(state.trap.frames.size()));
  }
  siglongjmp(state.escape, 1);
}

// A stack for the handler, since the user's may have overflowed, and the clock that spots a hang.
class ThreadSetUp {
 public:
  explicit ThreadSetUp(clockid_t clock) {
    earlier_actions();
    const stack_t stack{.ss_sp = stack_.data(), .ss_flags = 0, .ss_size = stack_.size()};
    sigaltstack(&stack, &earlier_stack_);
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = kTickSignal;
    event._sigev_un._tid = gettid();
    if (timer_create(clock, &event, &timer_) != 0) {
      throw std::system_error(errno, std::generic_category(), "timer_create");
    }
    const itimerspec period{.it_interval = {0, kTickNanoseconds},
                            .it_value = {0, kTickNanoseconds}};
    timer_settime(timer_, 0, &period, nullptr);
  }
  ThreadSetUp(const ThreadSetUp&) = delete;
  ThreadSetUp& operator=(const ThreadSetUp&) = delete;
  ~ThreadSetUp() {
    timer_delete(timer_);
    sigaltstack(&earlier_stack_, nullptr);
  }

 private:
  std::vector<std::byte> stack_ = std::vector<std::byte>(size_t{256} * 1024);
  stack_t earlier_stack_{};
  timer_t timer_{};
};

// Overrunning an array on the user's stack then wrecks this gap, and not the frames that the call
// must come back to. The gap is never touched, so it costs nothing.
[[gnu::noinline, gnu::no_sanitize_address]] void call_past_a_gap(void (*function)(void*),
                                                                 void* argument) {
  void* const gap = __builtin_alloca(size_t{32} * 1024);
  function(argument);
  asm volatile("" : : "r"(gap) : "memory");
}

const Trap* finish_trap() {
  state.inside = 0;
  state.tracing = 0;
  state.uninterruptible = 0;
  auto& frames = state.trap.frames;
  const auto* const caller = std::ranges::find(frames, state.handler_caller);
  const ptrdiff_t handler_frames = std::min(caller - frames.begin() + 1, std::ssize(frames));
  std::fill(std::shift_left(frames.begin(), frames.end(), handler_frames), frames.end(), nullptr);
  // A caller's frame holds the address that follows its call.
  for (size_t i = 1; i < frames.size() && frames[i] != nullptr; ++i) {
    frames[i] = static_cast<std::byte*>(frames[i]) - 1;
  }
  return &state.trap;
}

}  // namespace

const Trap* call_guarded(void (*function)(void*), void* argument) {
  if (!state.ready) [[unlikely]] {
    thread_local const ThreadSetUp kSetUp(state.clock);
    state.ready = true;
  }
  if (sigsetjmp(state.escape, 0) != 0) return finish_trap();
  state.ticks = 0;
  state.inside = 1;
  call_past_a_gap(function, argument);
  state.inside = 0;
  return nullptr;
}

void time_hangs_by_the_wall() { state.clock = CLOCK_MONOTONIC; }

Uninterruptible::Uninterruptible() { state.uninterruptible = 1; }

Uninterruptible::~Uninterruptible() {
  state.uninterruptible = 0;
  // A loop that spends most of its time in our code might otherwise dodge tick after tick.
  if (state.inside != 0 && state.ticks >= kTicksToHang) raise(kTickSignal);
}

FencedMemory::FencedMemory()
    : start_(static_cast<std::byte*>(
          mmap(nullptr, 2 * kHalf, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
  if (start_ == MAP_FAILED || mprotect(start_, kHalf, PROT_READ | PROT_WRITE) != 0) {
    throw std::system_error(errno, std::generic_category(), "mmap");
  }
}

FencedMemory::~FencedMemory() { munmap(start_, 2 * kHalf); }

}  // namespace rocelab
