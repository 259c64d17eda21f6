// What a guest boots: Debian's kernel, and a small root made from this machine's packages.
#pragma once

#include <filesystem>
#include <span>

#include "core/embedded_file.h"
#include "scenario/scenario.h"

namespace rocelab {

std::span<const EmbeddedFile> guest_files();

struct GuestImage {
  std::filesystem::path kernel;
  std::filesystem::path root;
};

// Builds it, with progress on standard error, unless the cache has it. Throws an InputError.
GuestImage guest_image(const OutsideSettings& guest);
// With spaces between them.
std::string missing_guest_packages();

}  // namespace rocelab
