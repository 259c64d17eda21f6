// Holds back Ctrl-C and SIGTERM until the program asks, so that it can stop where it chooses.
#pragma once

#include <chrono>
#include <csignal>

namespace rocelab {

class Interrupts {
 public:
  // Before any thread starts, since threads inherit what is held back.
  Interrupts() {
    sigemptyset(&signals_);
    for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) sigaddset(&signals_, signal);
    sigprocmask(SIG_BLOCK, &signals_, nullptr);
  }

  // Whether one has ever come. It waits that long for one, unless a child process ends.
  bool came(std::chrono::milliseconds patience = {}) {
    timespec wait{patience.count() / 1000, patience.count() % 1000 * 1'000'000};
    for (int signal = 0; !came_ && (signal = sigtimedwait(&signals_, nullptr, &wait)) > 0;
         wait = {})
      came_ = signal != SIGCHLD;
    return came_;
  }

 private:
  sigset_t signals_{};
  bool came_ = false;
};

}  // namespace rocelab
