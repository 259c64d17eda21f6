// DOCA's install folder, as users' projects expect it: headers, libraries, pkg-config modules and
// tools. It is made in the cache, from sdk/, when it is first needed.
#pragma once

#include <filesystem>

#include "scenario/card.h"

namespace rocelab {

// Returns the folder that stands for /opt/mellanox. Throws an InputError if it cannot be built.
std::filesystem::path install_tree(DocaRelease release);

}  // namespace rocelab
