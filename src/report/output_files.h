// The files that a run leaves behind.
#pragma once

#include <filesystem>
#include <optional>

#include "formats/scenario/file.h"
#include "run/results.h"

namespace rocelab {

// Makes it, or throws an InputError.
void prepare_folder(const std::filesystem::path& folder);
// A sentence.
std::string where_results_are(const std::filesystem::path& folder);

class OutputFiles {
 public:
  // Makes the folder, and throws an InputError now for what could not be written after the run.
  OutputFiles(std::optional<std::filesystem::path> folder, const LoadedScenario& loaded);

  // Returns a sentence that says where they are, or nothing if there are none.
  std::string write(const Results& results, const std::string& summary) const;

 private:
  std::filesystem::path resolved_scenario_path() const;

  std::optional<std::filesystem::path> folder_;
  const LoadedScenario& loaded_;
  std::optional<Ns3Outputs> ns3_;
};

}  // namespace rocelab
