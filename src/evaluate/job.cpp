#include "evaluate/job.h"

#include <fmt/format.h>

#include <chrono>
#include <fstream>

#include "api/run.h"
#include "core/build_id.h"
#include "core/digest.h"
#include "doca/compiler.h"
#include "evaluate/details.h"
#include "evaluate/study_files.h"
#include "formats/scenario/skip.h"
#include "formats/yaml.h"
#include "workbench/case_process.h"
#include "workbench/source_check.h"

namespace rocelab {
namespace {

constexpr int kStoredFormat = 1;

// CBOR, unlike JSON, carries bytes that are not UTF-8.
std::string packed(const Json& value) {
  std::string bytes;
  Json::to_cbor(value, bytes);
  return bytes;
}

// Of all that a run depends on, so that a changed input is never answered from the store. The
// resolved scenario has every setting, pcc.yaml's too, and which switch each file is for. The text
// as it was written decides what the findings say of it.
std::string stored_file_of(const Job& job, const LoadedScenario& loaded) {
  std::vector<std::string> inputs{build_id(), job.scenario->text, loaded.resolved_yaml};
  for (const TextFile& file : loaded.inputs.copies())
    inputs.insert(inputs.end(), {file.path, digest_of(file.text)});
  for (const Remark& remark : loaded.inputs.remarks()) inputs.push_back(remark.message);
  for (const HostSettings& host : loaded.scenario.host_settings) {
    const std::optional<PccSettings>& pcc = host.controller.pcc;
    const auto add_program = [&](const PccBuild& build) {
      const Compiled compiled = compile_program(build, host.controller.position);
      inputs.push_back(digest_of_file(compiled.library));
      for (const auto& [name, digest] : compiled.code.files) inputs.push_back(name + digest);
    };
    if (pcc) add_program(pcc->build);
    if (pcc && !pcc->np_folder.empty()) add_program(np_build_of(*pcc));
  }
  return fmt::format("{}/{}.json", job.store, digest_of(packed(inputs)));
}

// Null for a file that is missing or damaged; the run is then made again.
Json stored_summary(const std::string& file) {
  Json stored = Json::parse(std::ifstream(file), nullptr, false);
  const bool is_whole = stored.is_object() && stored["format"] == kStoredFormat &&
                        stored["summary"].contains("digest") &&
                        stored["summary"].contains("findings");
  return is_whole ? stored["summary"] : Json();
}

}  // namespace

LoadedScenario Job::load() const {
  ScenarioChanges all = changes;
  if (!edits.empty()) {
    all.edit = [&](Value& root, Inputs& inputs) {
      for (const Edit& edit : edits) edit.apply(root, inputs);
    };
  }
  LoadedScenario loaded = read_scenario(*scenario, all);
  if (!exact_for.empty()) take_exact_path(loaded, exact_for);
  return loaded;
}

Job Job::with(Edit edit) const {
  Job job = *this;
  job.edits.push_back(std::move(edit));
  return job;
}

Job Job::with_seed(uint64_t seed) const {
  Job job = *this;
  job.changes.seed = std::to_string(seed);
  job.settings["seed"] = seed;
  return job;
}

RunRecord::RunRecord(const Job& job, const std::optional<Answer>& answer) : settings(job.settings) {
  if (!answer) return;
  if (answer->kind != Answer::Kind::kDone) {
    error = answer->text;
    return;
  }
  Json result = Json::from_cbor(answer->text);
  summary = std::move(result["summary"]);
  detail = std::move(result["detail"]);
  file = result["file"];
  is_resumed = result["resumed"];
  metrics = metrics_of(summary);
}

bool RunRecord::has_finding(std::string_view code) const {
  return ran() && std::ranges::any_of(summary["findings"], [&](const Json& finding) {
           return finding["code"].get<std::string>() == code;
         });
}

bool RunRecord::has_error() const {
  return !ran() || std::ranges::any_of(summary["findings"], [](const Json& finding) {
    return finding["severity"] == "error";
  });
}

std::optional<double> RunRecord::metric(const std::string& name) const {
  return value_in(metrics, name);
}

void RunRecord::save() const {
  if (file.empty() || is_resumed) return;
  store_run(file,
            json_text({{"format", kStoredFormat}, {"settings", settings}, {"summary", summary}}));
}

std::string perform(const Job& job) {
  const Stopwatch stopwatch;
  LoadedScenario loaded = job.load();
  if (job.task == Job::Task::kCheckSource)
    return packed(source_report_json(check_source(loaded.scenario)));
  if (job.task == Job::Task::kHardCase)
    return packed(outcome_json(run_hard_case(loaded, static_cast<HardCase::Trial>(job.argument))));
  const std::string file = job.store.empty() ? "" : stored_file_of(job, loaded);
  Json result{{"file", file}, {"summary", stored_summary(file)}, {"resumed", true}};
  if (!result["summary"].is_null()) return packed(result);

  const ScenarioRun run(std::move(loaded), {.records_series = job.task == Job::Task::kChart ||
                                                              job.task == Job::Task::kRehearsal,
                                            .stopwatch = stopwatch});
  const Results& results = run.results();
  result["resumed"] = false;
  result["summary"] = Json::parse(run.summary());
  if (job.task == Job::Task::kChart) result["detail"] = chart_detail(run.scenario(), results);
  if (job.task == Job::Task::kGoverned) result["detail"] = governed_detail(run.scenario(), results);
  if (job.task == Job::Task::kRehearsal) result["detail"] = rehearsal_detail(results, job.argument);
  return packed(result);
}

std::string rehearse(const Job& job) {
  const LoadedScenario loaded = job.load();
  return json_text(
      {{"seed", loaded.scenario.seed},
       {"metrics", metric_names(loaded.scenario, build_only(loaded.scenario).controllers)}});
}

std::string job_to_text(const Job& job) {
  const ScenarioChanges& changes = job.changes;
  Json order{{"path", job.scenario->path}, {"text", job.scenario->text},
             {"set", changes.assignments}, {"vary", changes.varied},
             {"task", job.task},           {"argument", job.argument},
             {"store", job.store},         {"exact_for", job.exact_for}};
  for (const Edit& edit : job.edits) {
    order["edits"].push_back(
        Json::array({edit.kind, to_yaml(edit.value), to_string(edit.value.position)}));
  }
  if (changes.controller) order["cc"] = *changes.controller;
  if (changes.seed) order["seed"] = *changes.seed;
  return packed(order);
}

Job job_from_text(const std::string& text) {
  const Json order = Json::from_cbor(text);
  Job job{.scenario = std::make_shared<TextFile>(TextFile{order["path"], order["text"]}),
          .changes = {},
          .task = order["task"],
          .argument = order["argument"],
          .store = order["store"],
          .exact_for = order["exact_for"]};
  for (const Json& edit : order.value("edits", Json::array()))
    job.edits.push_back({edit[0], parse_yaml(edit[1], {edit[2]})});
  job.changes.assignments = order["set"];
  job.changes.varied = order["vary"];
  if (order.contains("cc")) job.changes.controller = order["cc"].get<std::string>();
  if (order.contains("seed")) job.changes.seed = order["seed"].get<std::string>();
  return job;
}

}  // namespace rocelab
