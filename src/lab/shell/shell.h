// A node's shell: the real bash, with our commands first on its PATH. It is no sandbox.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/embedded_file.h"
#include "lab/process/home.h"
#include "scenario/topology.h"

namespace rocelab {

std::span<const EmbeddedFile> bashrc_files();

// Writes the links that stand for our commands, and bash's start-up file.
void install_shell(const LabHome& home, const Topology& topology);
// An entry in the environment of every process that was started on one of the lab's nodes.
std::string shell_mark(const LabHome& home);

// It becomes the program, so streams, signals and the exit status are its own.
// Without a command, that is an interactive shell. `node` may be an address.
[[noreturn]] void enter_node(const LabHome& home, const std::string& node,
                             std::vector<std::string> command);

// If this program was called by the name of a node's command, runs it and returns its exit status.
std::optional<int> run_as_node_command(int argc, char** argv);

}  // namespace rocelab
