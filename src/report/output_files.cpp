#include "report/output_files.h"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "core/file_set.h"
#include "report/ns3_outputs.h"
#include "report/run_page.h"
#include "report/series_tables.h"
#include "report/tables.h"
#include "report/terminal.h"

namespace rocelab {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kResolvedMark = "# Written by rocelab, with every setting resolved.";

}  // namespace

void prepare_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK) != 0) error = {errno, std::generic_category()};
  if (error) {
    throw InputError({folder.string()},
                     fmt::format("cannot write results here: {}", error.message()),
                     "Give -o a folder that you can write to.");
  }
}

std::string where_results_are(const fs::path& folder) {
  return fmt::format("Results are in {}; open {}.\n", folder.string(),
                     (folder / "report.html").string());
}

OutputFiles::OutputFiles(std::optional<fs::path> folder, const LoadedScenario& loaded)
    : folder_(std::move(folder)), loaded_(loaded), ns3_(loaded.ns3_outputs) {
  // From a flag only: a resolved scenario keeps the key, and must run without -o too.
  if (loaded.scenario.log_events_of && loaded.scenario.log_events_position.line == 0 && !folder_) {
    throw InputError(loaded.scenario.log_events_position, "the events have nowhere to go",
                     "Add -o DIR; they are written to DIR/events.csv.");
  }
  if (folder_) prepare_folder(*folder_);
  if (!ns3_) return;
  for (fs::path* const path : {&ns3_->fct, &ns3_->pfc, &ns3_->qlen}) {
    if (path->empty()) continue;
    if (folder_) {
      *path = *folder_ / path->filename();
    } else if (!fs::is_other(*path)) {
      prepare_folder(fs::absolute(*path).parent_path());
    }
  }
}

// A scenario.yaml that we did not write is the user's own, and must survive.
fs::path OutputFiles::resolved_scenario_path() const {
  fs::path usual = *folder_ / "scenario.yaml";
  std::string first_line;
  if (!std::getline(std::ifstream(usual), first_line) || first_line == kResolvedMark) return usual;
  return *folder_ / "scenario.resolved.yaml";
}

std::string OutputFiles::write(const Results& results, const std::string& summary) const {
  const Topology& topology = loaded_.scenario.topology;
  FileSet files;
  if (ns3_) {
    files.add(ns3_->fct, ns3_fct(results));
    files.add(ns3_->pfc, ns3_pfc(topology, results));
    if (!ns3_->qlen.empty()) files.add(ns3_->qlen, ns3_qlen(results));
  }
  if (!folder_) {
    files.commit();
    return ns3_ ? fmt::format("Completion times are in {}.\n", ns3_->fct.string()) : "";
  }

  for (const auto& table :
       {std::pair("flows.csv", &flows_csv), {"ports.csv", &ports_csv}, {"qos.csv", &qos_csv}})
    files.add_stream(*folder_ / table.first,
                     [&](std::ostream& file) { table.second(topology, results, file); });
  if (const std::optional<Series>& series = results.series) {
    files.add(*folder_ / "series.csv", fabric_series_csv(*series));
    files.add(*folder_ / "series_flows.csv", flow_series_csv(*series));
    files.add(*folder_ / "series_queues.csv", queue_series_csv(topology, *series));
  }
  if (loaded_.scenario.log_events_of) files.add(*folder_ / "events.csv", events_csv(results));
  for (const TextFile& copy : loaded_.inputs.copies()) {
    fs::create_directories((*folder_ / copy.path).parent_path());
    files.add(*folder_ / copy.path, copy.text);
  }
  files.add(resolved_scenario_path(), fmt::format("{}\n{}", kResolvedMark, loaded_.resolved_yaml));
  const fs::path log = *folder_ / "controller.log";
  if (!results.controllers.empty() || fs::exists(log)) files.add(log, controller_log(results));
  files.add(*folder_ / "summary.json", summary);
  files.add(*folder_ / "report.html", run_page(loaded_, results));
  files.commit();
  return where_results_are(*folder_);
}

}  // namespace rocelab
