// One loaded copy of a compiled program, shared with no other simulation.
#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "core/error.h"
#include "doca/sdk.h"

namespace rocelab {

// A reaction point has the first two, and a notification point the last. Any other may be null.
struct EntryPoints {
  decltype(&doca_pcc_dev_user_init) init = nullptr;
  decltype(&doca_pcc_dev_user_algo) algo = nullptr;
  decltype(&doca_pcc_dev_user_set_algo_params) set_params = nullptr;
  decltype(&doca_pcc_dev_user_declare_memory) declare_memory = nullptr;
  decltype(&doca_pcc_dev_user_cc_hint_init_caps) hint_caps = nullptr;
  decltype(&doca_pcc_dev_user_port_info_changed) port_changed = nullptr;
  decltype(&doca_pcc_dev_user_mailbox_handle) mailbox = nullptr;
  decltype(&doca_pcc_dev_np_user_packet_handler) answer_probe = nullptr;
};

class Module {
 public:
  // Throws an InputError at `named_at` if it lacks an entry point or needs an unknown function.
  // A debugger needs the loaded file to stay on disk.
  Module(std::filesystem::path library, bool for_debugger, const Position& named_at);

  const EntryPoints& entry_points() const { return entry_points_; }
  // All its globals and statics.
  std::span<std::byte> globals() const { return globals_; }

  // "file:line" of the innermost frame that is the user's code, or nothing.
  std::string source_line(std::span<void* const> frames) const;

 private:
  struct ScratchFile {
    ~ScratchFile() { std::remove(path.c_str()); }
    std::string path;
  };

  void find_segments();

  std::filesystem::path library_;
  ScratchFile copy_;
  std::unique_ptr<void, int (*)(void*)> handle_;
  EntryPoints entry_points_;
  std::byte* base_ = nullptr;
  std::span<std::byte> globals_;
};

}  // namespace rocelab
