// Signals that a process takes when it chooses, and not when they come.
#pragma once

#include <sys/signalfd.h>

#include <csignal>
#include <initializer_list>

#include "core/descriptor.h"

namespace rocelab {

// They stay held back in any program that this process becomes. The file gives those that come.
inline Descriptor hold_back(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  sigprocmask(SIG_BLOCK, &set, nullptr);
  return Descriptor(must(signalfd(-1, &set, SFD_CLOEXEC), "signalfd"));
}

}  // namespace rocelab
