#include <fmt/format.h>

#include "core/text.h"
#include "evaluate/study.h"
#include "evaluate/study_files.h"
#include "formats/scenario/skip.h"
#include "report/tables.h"

namespace rocelab {
namespace {

std::string study_json(const Study& study) {
  Json document{{"format", 1}, {"command", study.command}};
  document.update(study.own);
  document["findings"] = findings_json(study.findings);
  Json& runs = document["runs"] = Json::array();
  for (const RunRecord& run : study.runs) {
    runs.push_back({{"settings", run.settings}, {"summary", run.summary}});
    if (!run.ran()) runs.back()["error"] = run.error;
  }
  return json_text(document);
}

std::string runs_csv(const std::vector<RunRecord>& runs) {
  std::vector<std::string> keys;
  std::vector<std::string> metrics;
  const auto add_once = [](std::vector<std::string>& names, const std::string& name) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  };
  for (const RunRecord& run : runs) {
    for (const auto& setting : run.settings.items()) add_once(keys, setting.key());
    for (const auto& [name, value] : run.metrics) {
      if (value) add_once(metrics, name);
    }
  }
  std::string csv;
  for (const std::string& key : keys) csv += csv_text(key) + ",";
  csv += "status,digest,";
  for (const std::string& metric : metrics) csv += csv_text(metric) + ",";
  csv += "findings\n";
  for (const RunRecord& run : runs) {
    for (const std::string& key : keys) {
      const Json value = run.settings.value(key, Json(""));
      csv += (value.is_string() ? csv_text(value.get<std::string>()) : value.dump()) + ",";
    }
    csv += run.ran() ? fmt::format("{},{},", run.has_error() ? "error" : "ok",
                                   run.summary["digest"].get<std::string>())
                     : "failed,,";
    for (const std::string& metric : metrics) {
      const std::optional<double> value = run.metric(metric);
      csv += value ? fmt::format("{},", *value) : ",";
    }
    std::vector<std::string> codes;
    for (const Json& finding : run.ran() ? run.summary["findings"] : Json::array())
      add_once(codes, finding["code"]);
    csv += run.ran() ? fmt::format("{}\n", fmt::join(codes, " "))
                     : csv_text(fmt::format("{}", fmt::join(split(run.error, "\n"), ""))) + "\n";
  }
  return csv;
}

std::string write_files(const StudyOptions& options, Study& study, const std::string& json) {
  study.page.add_findings(study.findings);
  study.files["summary.json"] = json;
  study.files["runs.csv"] = runs_csv(study.runs);
  study.files["report.html"] = study.page.html();
  return write_study_folder(options, study.files);
}

}  // namespace

StudyOutcome run_study(const StudyOptions& options) {
  Runner runner(options.jobs, true);
  if (runner.is_helper()) {
    runner.serve();
    return {{}, "", runner.is_interrupted(), ""};
  }
  constexpr std::array kStudies{compare, sweep, tune, gate};
  Study study = kStudies.at(static_cast<size_t>(options.kind))(options, runner);
  std::erase_if(study.runs, [](const RunRecord& run) { return !run.was_reached(); });
  StudyOutcome outcome{{}, "", runner.is_interrupted(), runner.failure()};
  if (outcome.is_interrupted || !outcome.failure.empty()) {
    const bool resumes = options.kind == StudyOptions::Kind::kSweep && options.output_folder;
    study.findings.push_back({"interrupted", Severity::kWarning, study.command,
                              fmt::format("These results are partial: they cover {}.{}",
                                          count_of(std::ssize(study.runs), "run"),
                                          resumes ? " The same command goes on from here." : "")});
  }
  // Each scenario and side of a gate would say it again.
  bool was_said = false;
  std::erase_if(study.findings, [&](const Finding& finding) {
    return finding.code == kSkipIgnored && std::exchange(was_said, true);
  });
  std::ranges::stable_sort(study.findings, {}, &Finding::severity);
  outcome.findings = study.findings;
  const std::string json = study_json(study);
  std::string where;
  try {
    if (options.output_folder) where = write_files(options, study, json);
  } catch (const InputError& error) {
    outcome.failure = error.what();
  }
  const std::string ending = study.conclusion + where;
  outcome.output = options.json ? json
                                : study.text + terminal_findings(study.findings) +
                                      (ending.empty() ? "" : "\n") + ending;
  return outcome;
}

}  // namespace rocelab
