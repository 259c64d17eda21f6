// One line on standard error that shows how far a run is, and goes away when it ends.
#pragma once

#include <chrono>
#include <string>

#include "run/simulation.h"

namespace rocelab {

std::string progress_line(const Progress& progress, std::chrono::duration<double> elapsed);

class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // Does nothing unless standard error is a terminal.
  void show(const Progress& progress);

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool is_terminal_;
  bool shown_ = false;
};

}  // namespace rocelab
