// The side of a command that runs in the user's terminal. It only carries bytes.
#pragma once

#include <unistd.h>

#include <string>

#include "lab/process/home.h"
#include "lab/process/protocol.h"

namespace rocelab {

// Runs it, with its output on our own standard streams, and returns its exit status. A signal ends
// this process as usual, and the lab then drops the command.
int relay(const LabHome& home, const Request& request);

// For a command that has last words, such as ping's statistics: the first signal to end this
// process is passed on to it. So is the loss of whatever reads `output`.
struct Attended {
  int output = STDOUT_FILENO;
  std::string* last_errors = nullptr;  // If set, all but the first go here, and are not printed.
};
int relay(const LabHome& home, const Request& request, const Attended& attended);

// Its output. Throws a std::runtime_error with its errors if it fails.
std::string ask(const LabHome& home, const Request& request);

void write_all(int file, std::string_view bytes);
// If the other end has gone, the next read finds that out.
void send_all(const Descriptor& socket, std::string_view bytes);

}  // namespace rocelab
