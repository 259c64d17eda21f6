// A forked process that ends with its owner.
#pragma once

#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <functional>
#include <optional>

#include "core/descriptor.h"

namespace rocelab {

class Child {
 public:
  // `work` runs in the copy, and returns its exit status. It is killed if this process dies first.
  explicit Child(const std::function<int()>& work) {
    const pid_t parent = getpid();
    id_ = must(fork(), "fork");
    if (id_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    _exit(getppid() == parent ? work() : 1);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (id_ == 0) return;
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }

  pid_t id() const { return id_; }
  // Empty while it runs. It answers once.
  std::optional<bool> has_succeeded() {
    int status = 0;
    if (waitpid(id_, &status, WNOHANG) == 0) return std::nullopt;
    id_ = 0;
    return status == 0;
  }

 private:
  pid_t id_ = 0;
};

}  // namespace rocelab
