// A command that waits, written as straight code. Destroying it unwinds it wherever it stands, so
// whatever it holds is freed when its client goes.
#pragma once

#include <coroutine>
#include <exception>
#include <utility>

namespace rocelab {

// It gives an exit status. Another Task may co_await it.
class [[nodiscard]] Task {
 public:
  struct Promise;
  using Handle = std::coroutine_handle<Promise>;
  using promise_type = Promise;

  struct Promise {
    struct Return : std::suspend_always {
      static std::coroutine_handle<> await_suspend(Handle done) noexcept {
        return done.promise().caller;
      }
    };

    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    static std::suspend_always initial_suspend() { return {}; }
    static Return final_suspend() noexcept { return {}; }
    void return_value(int value) { status = value; }
    void unhandled_exception() { error = std::current_exception(); }

    int status = 0;
    std::exception_ptr error;
    std::coroutine_handle<> caller = std::noop_coroutine();
  };

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Task& operator=(Task&&) = delete;
  ~Task() {
    if (handle_) handle_.destroy();
  }

  std::coroutine_handle<> handle() const { return handle_; }

  static bool await_ready() { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) const {
    handle_.promise().caller = caller;
    return handle_;
  }
  // Once it is done. Throws what it threw.
  int await_resume() const {
    if (handle_.promise().error) std::rethrow_exception(handle_.promise().error);
    return handle_.promise().status;
  }

 private:
  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_;
};

}  // namespace rocelab
