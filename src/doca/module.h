// One loaded copy of a compiled program, shared with no other simulation.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "core/error.h"
#include "doca/sdk.h"

namespace rocelab {

struct EntryPoints {
  decltype(&doca_pcc_dev_user_init) init = nullptr;
  decltype(&doca_pcc_dev_user_algo) algo = nullptr;
  decltype(&doca_pcc_dev_user_set_algo_params) set_params = nullptr;  // May be missing.
};

class Module {
 public:
  // Throws an InputError at `named_at` if it lacks an entry point or needs an unknown function.
  Module(std::filesystem::path library, const Position& named_at);

  const EntryPoints& entry_points() const { return entry_points_; }
  // All its globals and statics.
  std::span<std::byte> globals() const { return globals_; }

  // "file:line" of the innermost frame that is the user's code, or nothing.
  std::string source_line(std::span<void* const> frames) const;

 private:
  void find_segments();

  std::filesystem::path library_;
  std::unique_ptr<void, int (*)(void*)> handle_;
  EntryPoints entry_points_;
  std::byte* base_ = nullptr;
  std::span<std::byte> globals_;
};

}  // namespace rocelab
