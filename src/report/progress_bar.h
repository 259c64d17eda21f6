// One line on standard error that shows how far a run is, and goes away when it ends.
#pragma once

#include <chrono>
#include <string>

namespace rocelab {

std::string progress_line(double done, std::string_view what,
                          std::chrono::duration<double> elapsed);

class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // Does nothing unless standard error is a terminal.
  void show(double done, std::string_view what);
  // A line that stays, whether or not it is a terminal.
  void say(std::string_view line);
  std::chrono::duration<double> elapsed() const {
    return std::chrono::steady_clock::now() - start_;
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool is_terminal_;
  bool shown_ = false;
};

}  // namespace rocelab
