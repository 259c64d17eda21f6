#include "evaluate/controller_check.h"

#include "formats/scenario/skip.h"
#include "workbench/case_process.h"

namespace rocelab {
namespace {

Job in_scenario(Job subject, const std::string& yaml, Job::Task task) {
  subject.scenario = std::make_shared<TextFile>(TextFile{"a case of pcc check", yaml});
  subject.task = task;
  subject.exact_for = "pcc check";
  return subject;
}

// A process that died gives only the finding that says so.
Json answer_json(const Answer& answer) {
  if (answer.kind == Answer::Kind::kRefused) throw std::runtime_error(answer.text);
  if (answer.kind == Answer::Kind::kDone) return Json::from_cbor(answer.text);
  return source_report_json(
      {{{"controller-crash", Severity::kError, "start-up", answer.text}}, {}, {}});
}

void run_cases(const Job& subject, std::span<const HardCase> cases, Runner& runner,
               std::vector<CaseOutcome>& outcomes) {
  std::vector<Job> jobs;
  for (const HardCase& hard_case : cases) {
    std::vector<std::string> assignments = hard_case.assignments;
    assignments.emplace_back("hosts.pcc.sanitize=true");
    jobs.push_back(in_scenario(subject, hard_case.yaml, Job::Task::kHardCase)
                       .with({Edit::Kind::kAssignments, list_value(assignments, {"pcc check"})}));
    jobs.back().argument = static_cast<size_t>(hard_case.trial);
  }
  for (const std::optional<Answer>& answer : runner.answer(jobs)) {
    if (!answer) return;
    outcomes.push_back(outcome_from(answer_json(*answer)));
  }
}

bool has_hung(const CaseOutcome& outcome) {
  return std::ranges::count(outcome.findings, "controller-hang", &Finding::code) > 0;
}

}  // namespace

CheckReport check_controller(Job subject, Runner& runner) {
  subject = in_scenario(std::move(subject), source_check_yaml(), Job::Task::kCheckSource);
  const LoadedScenario loaded = subject.load();
  const std::string name = loaded.scenario.host_settings[0].controller.short_name();
  const std::optional<Answer> answer = runner.answer({subject})[0];
  SourceReport source = answer ? source_report_from(answer_json(*answer)) : SourceReport();
  for (const Finding& remark : loaded.inputs.remarks_as_findings()) {
    if (remark.code == kSkipIgnored) source.findings.push_back(remark);
  }
  const std::vector<HardCase> cases = hard_cases(source.choices);
  // A hang takes two seconds in each case, so a few go first.
  constexpr size_t kTriedFirst = 2;
  std::vector<CaseOutcome> outcomes;
  run_cases(subject, std::span(cases).first(kTriedFirst), runner, outcomes);
  if (outcomes.size() == kTriedFirst && std::ranges::none_of(outcomes, has_hung))
    run_cases(subject, std::span(cases).subspan(kTriedFirst), runner, outcomes);
  return check_report(name, std::move(source), cases, std::move(outcomes));
}

}  // namespace rocelab
