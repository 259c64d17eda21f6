// Gives each NIC its own copy of a program's globals.
//
// Small ones share one loaded module, and are swapped in when another NIC calls: a NIC runs alone
// for a whole window, so that is rare. Large ones would cost more to copy than they save, so each
// NIC loads the module again, and pays only for the pages that it touches.
#pragma once

#include <cstddef>
#include <cstring>
#include <filesystem>
#include <memory>
#include <vector>

#include "doca/module.h"
#include "scenario/controller_choice.h"

namespace rocelab {

class ProgramCopies {
 public:
  class Copy {
    friend class ProgramCopies;
    std::unique_ptr<Module> own_;
    std::vector<std::byte> saved_;
  };

  // A sanitized program is never swapped: its globals have gaps that must not be read.
  ProgramCopies(const std::filesystem::path& library, const PccBuild& build,
                const Position& named_at)
      : library_(library),
        named_at_(named_at),
        for_debugger_(!build.optimize),
        shared_(library, for_debugger_, named_at),
        swapped_(!build.sanitize && shared_.globals().size() <= kLargestSwapped) {
    if (swapped_) pristine_.assign(shared_.globals().begin(), shared_.globals().end());
  }

  const EntryPoints& entry_points() const { return shared_.entry_points(); }

  // As it is when just loaded. It lives as long as this does.
  Copy& add() {
    Copy& copy = *copies_.emplace_back(std::make_unique<Copy>());
    if (swapped_) {
      copy.saved_ = pristine_;
    } else {
      copy.own_ = std::make_unique<Module>(library_, for_debugger_, named_at_);
    }
    return copy;
  }

  // The module to call, with this copy's globals in place.
  const Module& enter(Copy& copy) {
    if (copy.own_ != nullptr) return *copy.own_;
    if (in_place_ != &copy && !pristine_.empty()) {
      std::byte* const live = shared_.globals().data();
      if (in_place_ != nullptr) std::memcpy(in_place_->saved_.data(), live, pristine_.size());
      std::memcpy(live, copy.saved_.data(), pristine_.size());
      in_place_ = &copy;
    }
    return shared_;
  }

 private:
  static constexpr size_t kLargestSwapped = 4096;

  std::filesystem::path library_;
  Position named_at_;
  bool for_debugger_;
  Module shared_;
  bool swapped_;
  std::vector<std::byte> pristine_;
  std::vector<std::unique_ptr<Copy>> copies_;
  Copy* in_place_ = nullptr;
};

}  // namespace rocelab
