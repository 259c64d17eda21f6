#include "evaluate/study.h"

#include <fmt/format.h>

#include "core/finding_list.h"
#include "core/text.h"
#include "evaluate/approximate_runs.h"

namespace rocelab {

void Study::add_findings_of(const std::string& label, Runs some) {
  std::vector<std::pair<Finding, std::set<const RunRecord*>>> found;
  const auto add = [&](const Finding& finding, const RunRecord& run) {
    auto same = std::ranges::find(found, finding.code, [](auto& each) { return each.first.code; });
    if (same == found.end()) same = found.insert(same, {finding, {}});
    same->second.insert(&run);
  };
  for (const RunRecord& run : some) {
    if (!run.error.empty())
      add({"run-failed", Severity::kError, label,
           fmt::format("{}", fmt::join(split(run.error, "\n"), "."))},
          run);
    for (Finding& finding : findings_from(run.ran() ? run.summary["findings"] : Json::array())) {
      finding.where = fmt::format("{}: {}", label, finding.where);
      if (finding.severity != Severity::kInfo) add(finding, run);
    }
  }
  for (auto& [finding, where] : found) {
    if (some.size() > 1)
      finding.where += fmt::format(", in {} of {} runs", where.size(), some.size());
    findings.push_back(std::move(finding));
  }
}

void Study::add_missing_figures(const std::string& label, Runs some,
                                const std::vector<std::string>& metrics) {
  std::vector<std::string> missing;
  std::ranges::copy_if(metrics, std::back_inserter(missing), [&](const std::string& metric) {
    return is_about(some, metric) && !mean_of(some, metric);
  });
  // A run that failed has its own error.
  if (missing.empty() || runs_without(some, "flows.total") > 0) return;
  findings.push_back(
      {"figure-missing", Severity::kWarning, label,
       fmt::format("For {} it has {}. No mean is given, since a mean of the other runs would "
                   "flatter it. If the scenario's `stop` cut them short, raise that.",
                   some_of(missing), why_missing(some, missing[0]))});
}

void Study::add_answer(bool is_good, const std::string& headline, const std::string& more) {
  const std::string rest(trim(more + " " + approximate_runs_in_words(runs)));
  const std::string answer = rest.empty() ? headline : headline + " " + rest;
  own["answer"] = answer;
  text = terminal_paragraph(answer) + "\n" + text;
  page.add_verdict(is_good, headline, rest);
}

void Study::add_table(const std::string& title, const Rows& rows, const std::string& note,
                      const std::vector<RowMark>& marks) {
  if (rows.size() < 2) return;
  text += "\n" + terminal_table(rows) + (note.empty() ? "" : "\n" + terminal_paragraph(note));
  page.add_table(title, rows, note, marks);
}

Job base_job(const StudyOptions& options, size_t nth) {
  Job job{.scenario = std::make_shared<TextFile>(
              read_named_file(nth == 0 ? options.file : options.more_files[nth - 1])),
          .changes = {}};
  job.changes.assignments = options.assignments;
  return job;
}

std::string file_name_of(const StudyOptions& options) {
  return std::filesystem::path(options.file).filename();
}

void add_seeds(const Job& job, uint64_t first, size_t count, std::vector<Job>& jobs) {
  for (size_t i = 0; i < count; ++i) jobs.push_back(job.with_seed(first + i));
}

std::string seeds_text(uint64_t first, size_t count) {
  return count == 1
             ? fmt::format("seed {}", first)
             : fmt::format("seeds {} {} {}", first, count == 2 ? "and" : "to", first + count - 1);
}

Runs runs_of(Runs all, size_t nth, size_t count) { return all.subspan(nth * count, count); }

bool any_has(Runs runs, std::string_view code) {
  return std::ranges::any_of(runs, [&](const RunRecord& run) { return run.has_finding(code); });
}

bool any_contended(Runs runs) {
  return std::ranges::any_of(runs, [](const RunRecord& run) {
    return run.ran() && run.summary.value("contended", false);
  });
}

// A program that hands every event to the card's own DCQCN has flows that slow down, but is idle.
bool any_controlled(Runs runs) {
  return std::ranges::any_of(runs, [](const RunRecord& run) {
    return run.metric("controlled_flows") > 0 && !run.has_finding("controller-idle");
  });
}

void check_signal(Study& study) {
  const Runs runs = study.runs;
  if (std::ranges::all_of(runs, &RunRecord::has_error)) return;
  const bool was_provoked = std::ranges::any_of(
      runs, [](const RunRecord& run) { return run.ran() && !run.has_finding("no-contention"); });
  const bool has_acted = std::ranges::any_of(
      runs, [](const RunRecord& run) { return run.metric("controlled_flows") > 0; });
  if (was_provoked && has_acted) return;
  study.findings.push_back(
      {"no-contention", Severity::kInfo, "fabric",
       fmt::format(
           "{}, so these runs say nothing about the controllers. Send from several hosts to "
           "one, or raise the load.",
           was_provoked ? "No controller ever changed a rate" : "Nothing ever queued")});
}

}  // namespace rocelab
