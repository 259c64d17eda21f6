// Starts and ends a lab's process.
#pragma once

#include <filesystem>

#include "formats/scenario/file.h"
#include "lab/process/home.h"

namespace rocelab {

struct Welcome {
  std::string text;
  bool is_whole;  // Or else a guest did not boot.
};

// Returns once the lab answers. Throws if it does not come up.
Welcome bring_up(const LabHome& home, const std::filesystem::path& scenario,
                 ScenarioChanges changes, bool fresh);
// Returns a sentence. Processes in the lab's shells get SIGHUP, as when a machine goes off.
std::string take_down(const LabHome& home);

}  // namespace rocelab
