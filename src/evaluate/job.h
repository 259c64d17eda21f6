// One run of a study: what is asked for, and what comes back.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "evaluate/edit.h"
#include "evaluate/metric.h"
#include "evaluate/workers.h"
#include "formats/scenario/file.h"
#include "report/findings_json.h"

namespace rocelab {

// It is all data, so that another rank can do it.
struct Job {
  // What is done with the scenario. The first four run it, and differ in the `detail` that comes
  // back beside the summary; see evaluate/details.h. The last two are the parts of `pcc check`.
  enum class Task : uint8_t { kRun, kChart, kGoverned, kRehearsal, kCheckSource, kHardCase };

  std::shared_ptr<const TextFile> scenario;
  ScenarioChanges changes;  // With no function in it.
  std::vector<Edit> edits{};
  Task task = Task::kRun;
  size_t argument = 0;             // A rehearsal's number of first hosts, or a hard case's trial.
  Json settings = Json::object();  // What sets it apart, for the reader.
  std::string store{};             // A folder of finished runs, which may hold this one.
  std::string exact_for{};         // If some work needs the exact path, its name: "the gate".

  LoadedScenario load() const;
  Job with_seed(uint64_t seed) const;
  Job with(Edit edit) const;
};

struct RunRecord {
  RunRecord(const Job& job, const std::optional<Answer>& answer);

  bool ran() const { return !summary.is_null(); }
  bool was_reached() const { return ran() || !error.empty(); }
  bool has_finding(std::string_view code) const;
  bool has_error() const;
  // Empty if it has none, or if the run broke off: a part of a run has no honest figure.
  std::optional<double> metric(const std::string& name) const;
  // So that the same job finds it again. Throws an InputError if it cannot.
  void save() const;

  Json settings;
  Json summary;  // Null if it did not run.
  Json detail;
  std::string error;  // Why not, unless an interrupt came first.
  Metrics metrics;
  std::string file;  // In the job's store.
  bool is_resumed = false;
};

// These two are for a worker, since they run users' code. The first's text is CBOR: what makes a
// RunRecord, or the JSON of a part of `pcc check`.
std::string perform(const Job& job);
// Builds the job's fabric without running it. Returns JSON: its `seed`, and its `metrics` by name.
std::string rehearse(const Job& job);

// For another process.
std::string job_to_text(const Job& job);
Job job_from_text(const std::string& text);

}  // namespace rocelab
