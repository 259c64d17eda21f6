#include "evaluate/workers.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <system_error>

namespace rocelab {

// Shared memory, of which only the pages that are written exist. It needs no room on a disk.
struct Workers::Mailbox {
  Answer::Kind kind;
  size_t length;
  std::array<char, 64 << 20> text;
};

namespace {

std::string how_it_ended(int status) {
  if (!WIFSIGNALED(status))
    return fmt::format("Its process exited by itself, with status {}.", WEXITSTATUS(status));
  return fmt::format("Its process was ended by SIG{}.{}", sigabbrev_np(WTERMSIG(status)),
                     WTERMSIG(status) == SIGKILL ? " If memory ran out, lower --jobs." : "");
}

}  // namespace

Workers::~Workers() {
  for (const Child& child : children_) {
    kill(child.id, SIGKILL);
    waitpid(child.id, nullptr, 0);
    munmap(child.mailbox, sizeof(Mailbox));
  }
}

void Workers::work_and_exit(const std::function<std::string()>& work, Mailbox& mailbox) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  Answer::Kind kind = Answer::Kind::kDone;
  std::string text;
  try {
    text = work();
    if (text.size() > mailbox.text.size()) throw std::length_error("its results are too large");
  } catch (const std::exception& error) {
    kind = Answer::Kind::kRefused;
    text = error.what();
  }
  mailbox.length = text.copy(mailbox.text.data(), mailbox.text.size());
  mailbox.kind = kind;
  std::fflush(stdout);
  _exit(0);
}

void Workers::start(size_t ticket, const std::function<std::string()>& work) {
  void* const memory = mmap(nullptr, sizeof(Mailbox), PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  auto* const mailbox = static_cast<Mailbox*>(memory);
  mailbox->kind = Answer::Kind::kDied;
  std::fflush(nullptr);
  const pid_t id = fork();
  if (id == 0) work_and_exit(work, *mailbox);
  if (id < 0) throw std::system_error(errno, std::generic_category(), "cannot start a run");
  children_.push_back({id, ticket, mailbox});
}

std::optional<Answer> Workers::take_answer() {
  for (auto child = children_.begin(); child != children_.end(); ++child) {
    int status = 0;
    if (waitpid(child->id, &status, WNOHANG) == 0) continue;
    const Mailbox& mailbox = *child->mailbox;
    Answer answer{child->ticket, mailbox.kind,
                  mailbox.kind == Answer::Kind::kDied
                      ? how_it_ended(status)
                      : std::string(mailbox.text.data(), mailbox.length)};
    munmap(child->mailbox, sizeof(Mailbox));
    children_.erase(child);
    return answer;
  }
  return std::nullopt;
}

}  // namespace rocelab
