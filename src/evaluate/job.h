// One run of a study: what is asked for, and what comes back.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "evaluate/metric.h"
#include "evaluate/workers.h"
#include "formats/scenario/file.h"
#include "report/findings_json.h"

namespace rocelab {

struct Job {
  std::shared_ptr<const TextFile> scenario;
  ScenarioChanges changes;
  Json settings = Json::object();  // What sets it apart, for the reader.
  // Takes what a study needs beyond the summary, from results that have their time series.
  std::function<Json(const Scenario&, const Results&)> detail{};
  std::string store{};  // A folder of finished runs, which may hold this one.

  LoadedScenario load() const { return read_scenario(*scenario, changes); }
  Job with_seed(uint64_t seed) const;
};

struct RunRecord {
  RunRecord(const Job& job, const std::optional<Answer>& answer);

  bool ran() const { return !summary.is_null(); }
  bool was_reached() const { return ran() || !error.empty(); }
  bool has_finding(std::string_view code) const;
  bool has_error() const;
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

// These two are for a worker, since they run users' code. The first's text makes a RunRecord.
std::string perform(const Job& job);
// Builds the job's fabric without running it. Returns JSON: its `seed`, and its `metrics` by name.
std::string rehearse(const Job& job);

// For another process. A job's functions do not travel.
std::string job_to_text(const Job& job);
Job job_from_text(const std::string& text);

}  // namespace rocelab
