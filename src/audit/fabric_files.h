// Makes one scenario out of a scenario, or a topology with configs, or configs alone.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "audit/fabric_audit.h"
#include "formats/scenario/file.h"

namespace rocelab {

struct FabricFiles {
  Given given = Given::kScenario;
  LoadedScenario loaded;
};

FabricFiles read_fabric_files(const std::vector<std::filesystem::path>& paths,
                              const std::vector<std::string>& assignments);

}  // namespace rocelab
