// Runs another program to its end. No shell is involved, so arguments need no quoting.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/units.h"

namespace rocelab {

struct ProcessResult {
  int status = 0;  // Its exit status, or 128 plus the signal that ended it.
  std::string output;
  std::string errors;
  double cpu_seconds = 0;
  Bytes peak_memory;
};

// Empty if the program cannot be started. `variables` are "NAME=value", and win over our own.
std::optional<ProcessResult> run_process(const std::vector<std::string>& command,
                                         const std::vector<std::string>& variables = {});

// The same, but it returns the process's id at once. It gets those three files as its standard
// streams, and where one is negative, ours.
std::optional<int> start_process(const std::vector<std::string>& command,
                                 const std::vector<std::string>& variables,
                                 const std::array<int, 3>& streams, bool in_own_group = false);

// Replaces this process. If it cannot, it ends as a shell would. `program` is found on the PATH by
// default.
[[noreturn]] void become(std::vector<std::string> command, const std::string& program = {});

std::filesystem::path this_program();

struct ProcessState {
  char letter = 'Z';  // As ps shows it. One that is gone has this too.
  int parent = 0;
};
ProcessState state_of(int process);

// Each one of that name on the PATH, and then among the system's own, in order.
std::vector<std::string> programs_called(const std::string& name);

// Empty if it is not set.
std::string environment(const char* name);

// Those that this process may run on.
size_t usable_cores();

// As a shell gives it, from what wait() gave.
int exit_status_of(int wait_status);

}  // namespace rocelab
