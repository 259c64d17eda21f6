// The examples, controllers and courses, which the program carries so that it needs no checkout.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "core/embedded_file.h"

namespace rocelab {

// By their paths in the source tree.
std::span<const EmbeddedFile> example_files();

// A line each, with the first sentence of its comment.
std::string list_examples();
std::vector<std::string> example_names();
// Throws an InputError if there is none of that name.
std::string_view example_text(const std::string& name);
// All of them, since they refer to each other. Throws an InputError, before anything is written, if
// a file is there that differs.
void copy_examples(const std::filesystem::path& folder);

}  // namespace rocelab
