// What a program declares on one NIC: algorithms, and the slots of each port that they run in.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "doca/sdk.h"

namespace rocelab {

struct DeclaredParameter {
  std::string name;
  uint32_t fallback = 0;
  uint32_t least = 0;
  uint32_t most = 0;
  bool writable = false;
};

struct DeclaredAlgorithm {
  std::vector<DeclaredParameter> parameters;
  std::vector<std::string> counters;
};

struct Slot {
  using Values = std::array<uint32_t, DOCA_PCC_DEV_MAX_NUM_PARAMS_PER_ALGO>;

  uint32_t algorithm = 0;
  Values parameters{};
  std::array<uint32_t, DOCA_PCC_DEV_MAX_NUM_COUNTERS_PER_ALGO> counters{};
};

// Every index comes from the user's code, so each is checked.
class Registry {
 public:
  DeclaredAlgorithm* algorithm(uint32_t index) {
    return index < algorithms_.size() ? &algorithms_[index] : nullptr;
  }

  // Null unless the slot has an algorithm.
  Slot* slot(uint32_t port, uint32_t index) const {
    return exists(port, index) ? slots_[port][index].get() : nullptr;
  }
  const DeclaredAlgorithm& algorithm_of(const Slot& slot) const {
    return algorithms_[slot.algorithm];
  }

  bool assign(uint32_t port, uint32_t index, uint32_t algorithm_index) {
    const DeclaredAlgorithm* const declared = algorithm(algorithm_index);
    if (!exists(port, index) || declared == nullptr) return false;
    std::unique_ptr<Slot>& slot = slots_[port][index];
    if (slot == nullptr) slot = std::make_unique<Slot>();
    *slot = {.algorithm = algorithm_index};
    for (size_t i = 0; i < declared->parameters.size(); ++i) {
      slot->parameters[i] = declared->parameters[i].fallback;
    }
    return true;
  }

  // Programs read the parameters of slots that they never set up, and a card lets them.
  Slot::Values& spare_parameters() { return spare_parameters_; }

 private:
  static bool exists(uint32_t port, uint32_t index) {
    return port < DOCA_PCC_DEV_MAX_NUM_PORTS && index < DOCA_PCC_DEV_MAX_NUM_USER_SLOTS;
  }

  using PortSlots = std::array<std::unique_ptr<Slot>, DOCA_PCC_DEV_MAX_NUM_USER_SLOTS>;
  std::array<PortSlots, DOCA_PCC_DEV_MAX_NUM_PORTS> slots_;
  std::array<DeclaredAlgorithm, DOCA_PCC_DEV_MAX_NUM_ALGOS> algorithms_;
  Slot::Values spare_parameters_{};
};

}  // namespace rocelab
