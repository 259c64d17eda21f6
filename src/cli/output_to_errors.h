// While one of these lives, standard output goes to standard error. So the output is the result
// alone, even if a controller calls the C library's printf.
#pragma once

#include <unistd.h>

#include <cstdio>

namespace rocelab {

class OutputToErrors {
 public:
  OutputToErrors() { dup2(STDERR_FILENO, STDOUT_FILENO); }
  OutputToErrors(const OutputToErrors&) = delete;
  OutputToErrors& operator=(const OutputToErrors&) = delete;
  ~OutputToErrors() {
    std::fflush(stdout);
    dup2(output_, STDOUT_FILENO);
    close(output_);
  }

 private:
  int output_ = dup(STDOUT_FILENO);
};

}  // namespace rocelab
