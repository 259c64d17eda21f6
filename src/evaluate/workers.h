// Does pieces of work in child processes, so that nothing a controller does can harm the rest.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace rocelab {

struct Answer {
  enum class Kind : char { kDone = 'd', kRefused = 'r', kDied = 'x' };

  size_t ticket = 0;
  Kind kind = Kind::kDied;
  std::string text;  // What the work returned, what it threw, or how its process ended.
};

class Workers {
 public:
  Workers() = default;
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  // Ends those that are still at work.
  ~Workers();

  size_t busy() const { return children_.size(); }
  void start(size_t ticket, const std::function<std::string()>& work);
  // It does not wait.
  std::optional<Answer> take_answer();

 private:
  struct Mailbox;
  struct Child {
    pid_t id = 0;
    size_t ticket = 0;
    Mailbox* mailbox = nullptr;
  };

  [[noreturn]] static void work_and_exit(const std::function<std::string()>& work,
                                         Mailbox& mailbox);

  std::vector<Child> children_;
};

}  // namespace rocelab
