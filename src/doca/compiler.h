// Compiles a folder of a user's C, with the system's compiler, into a shared library.
#pragma once

#include <filesystem>
#include <span>

#include "core/embedded_file.h"
#include "core/error.h"

namespace rocelab {

// The files of sdk/. They travel inside the program, so it needs no installed tree.
std::span<const EmbeddedFile> sdk_files();

// Returns the library, from the cache if these sources were compiled before. Throws an
// InputError at `named_at`, holding the compiler's own messages, if they do not compile.
std::filesystem::path compile_folder(const std::filesystem::path& folder, const Position& named_at);

}  // namespace rocelab
