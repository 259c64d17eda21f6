// A folder of DOCA PCC device code, behind the same interface as a built-in algorithm.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cc/controller.h"
#include "cc/parameters.h"
#include "doca/pcc_nic.h"

namespace rocelab {

class PccAlgorithm final : public Algorithm {
 public:
  // Compiles and loads it. Throws an InputError if that fails.
  PccAlgorithm(const std::filesystem::path& folder, std::vector<Setting> settings,
               const Position& named_at);

  // Starts it on a spare NIC, to learn its parameters and check the settings against them. Call it
  // once, before open(). Throws an InputError for a bad setting, or a ControllerFault.
  void rehearse();

  Needs needs() const override { return {}; }
  std::unique_ptr<FlowController> open(const FlowContext& flow) override;

  const std::string& name() const { return name_; }
  const PrintLog& log() const { return log_; }
  // Each counter of the flows' slot, summed over the NICs.
  std::vector<std::pair<std::string, uint64_t>> counters() const;

 private:
  void add_write(const Setting& setting, const std::vector<DeclaredParameter>& declared);

  std::string name_;
  std::vector<Setting> settings_;
  ParameterWrites writes_;
  ProgramCopies copies_;
  FencedMemory scratch_;
  PrintLog log_;
  std::unique_ptr<Algorithm> factory_;
  std::map<uint32_t, PccNic> nics_;  // Each starts with its first flow.
};

}  // namespace rocelab
