// The algorithms that a scenario's hosts run: built in, or compiled from a user's folder.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "cc/controller.h"
#include "run/results.h"
#include "scenario/scenario.h"

namespace rocelab {

class PccAlgorithm;

class Controllers {
 public:
  // Throws an InputError for a folder that does not compile, or a parameter that it lacks.
  explicit Controllers(const Scenario& scenario);

  // One for each of the scenario's host settings.
  std::span<Algorithm* const> by_settings() const { return by_settings_; }
  // Set if a user's program failed while it was loaded. The run must then not start.
  const std::optional<ControllerFault>& fault() const { return fault_; }
  std::vector<ControllerReport> reports(const Topology& topology) const;

 private:
  std::vector<std::unique_ptr<Algorithm>> owned_;
  std::vector<Algorithm*> by_settings_;
  std::vector<const PccAlgorithm*> programs_;
  std::optional<ControllerFault> fault_;
};

}  // namespace rocelab
