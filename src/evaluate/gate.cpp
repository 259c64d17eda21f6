// rocelab gate: gathers the evidence for a plan, and gives the verdict.
#include <fmt/format.h>

#include "core/finding_list.h"
#include "core/text.h"
#include "evaluate/gate_checks.h"
#include "evaluate/junit.h"
#include "evaluate/source_hash.h"
#include "evaluate/study.h"
#include "workbench/portability.h"

namespace rocelab {
namespace {

constexpr const char* kModelledEvidence =
    "This is modelled evidence: no card or switch was involved. It can rule a controller out, and "
    "it cannot replace a trial on a few real hosts.";
constexpr double kLeastFairShare = 0.5;
constexpr size_t kMostRehearsedSeeds = 3;

std::string outcome_text(const GateCheck& check) {
  constexpr std::array kNames{"pass", "FAIL", "skipped"};
  return kNames.at(static_cast<size_t>(check.outcome));
}

bool has_failed(const GateCheck& check) { return check.outcome == GateCheck::Outcome::kFail; }

// Each scenario's candidate and then its baseline, and last the rehearsal's.
std::vector<Job> gate_jobs(const GatePlan& plan, const Rehearsal& rehearsal, Runner& runner) {
  std::vector<Job> jobs;
  std::vector<std::string> metrics;
  for (const PlannedScenario& planned : plan.scenarios) {
    const std::vector sides{plan.candidate.on_every_host(planned.job),
                            plan.baseline.on_every_host(planned.job)};
    const Outlook outlook = runner.check(sides);
    metrics.insert(metrics.end(), outlook.metrics.begin(), outlook.metrics.end());
    for (const Job& side : sides) add_seeds(side, outlook.seed, plan.seeds, jobs);
  }
  for (const Requirement& requirement : plan.requirements)
    check_metric(requirement.metric(), metrics, requirement.position());
  const std::vector sides{rehearsal.job(plan.candidate), rehearsal.job(plan.baseline)};
  const uint64_t seed = runner.check(sides).seed;
  for (const Job& side : sides)
    add_seeds(side, seed, std::min(plan.seeds, kMostRehearsedSeeds), jobs);
  return jobs;
}

ControllerChoice choice_of_side(const Side& side, const GatePlan& plan) {
  const LoadedScenario loaded = side.on_every_host(plan.scenarios[0].job).load();
  return loaded.scenario.host(loaded.scenario.topology.hosts()[0]).controller;
}

void check_it_suits_a_card(const ControllerChoice& choice, std::vector<GateCheck>& checks) {
  if (!choice.pcc) return;
  for (const Finding& finding : check_portability(choice.pcc->build, choice.position)) {
    if (finding.severity != Severity::kError) continue;
    checks.push_back({"gate-not-for-a-card", "evidence", "a card could run it",
                      GateCheck::Outcome::kFail,
                      fmt::format("{}: {}", finding.where, finding.message)});
  }
}

Json hash_of(const Side& side, const GatePlan& plan) {
  const ControllerChoice choice = choice_of_side(side, plan);
  Json hash = source_hash(choice);
  hash["params"] = Json::object();
  for (const Setting& setting : choice.parameters) hash["params"][setting.name] = setting.text;
  return hash;
}

Rows evidence_table(const std::vector<Evidence>& scenarios) {
  Rows rows{{"Scenario", "Metric", "Baseline", "Candidate", "Change"}};
  for (const Evidence& each : scenarios) {
    std::string name = each.scenario;
    for (const char* const metric :
         {"goodput_gbps", "slowdown.p99", "fairness", "queue_bytes.p99", "pause_frames"}) {
      if (!mean_of(each.baseline, metric)) continue;
      rows.push_back({std::exchange(name, ""), metric,
                      estimate_text(metric, estimate_of(each.baseline, metric)),
                      estimate_text(metric, estimate_of(each.candidate, metric)),
                      difference_text(each.candidate, each.baseline, metric)});
    }
  }
  return rows;
}

void add_run_findings(const std::vector<Evidence>& scenarios, Study& study) {
  for (const Evidence& each : scenarios) {
    study.add_findings_of("candidate in " + each.scenario, each.candidate);
    study.add_findings_of("baseline in " + each.scenario, each.baseline);
    if (each.contends() || each.baseline[0].has_error()) continue;
    study.findings.push_back(
        {"no-contention", Severity::kInfo, each.scenario,
         "Nothing ever queued, so this scenario says nothing about the candidate."});
  }
  // The same fault in many scenarios is said once.
  std::vector<Finding> distinct;
  for (const Finding& finding : study.findings) {
    const auto side_of = [](const Finding& each) {
      return each.where.substr(0, each.where.find(' '));
    };
    if (std::ranges::none_of(distinct, [&](const Finding& other) {
          return other.code == finding.code && side_of(other) == side_of(finding);
        }))
      distinct.push_back(finding);
  }
  study.findings = std::move(distinct);
}

void add_verdict(const std::vector<GateCheck>& checks, Study& study) {
  const int64_t failures = std::ranges::count_if(checks, has_failed);
  Rows rows{{"", "Where", "Check", "Evidence"}};
  Json& listed = study.own["checks"] = Json::array();
  for (const GateCheck& check : checks) {
    listed.push_back({{"scope", check.scope},
                      {"name", check.name},
                      {"outcome", lower_case(outcome_text(check))},
                      {"evidence", check.evidence}});
    if (check.outcome != GateCheck::Outcome::kSkipped)
      rows.push_back({outcome_text(check), check.scope, check.name, check.evidence});
    if (has_failed(check)) {
      study.findings.push_back({check.code, Severity::kError, check.scope,
                                fmt::format("Not met: {}. {}", check.name, check.evidence)});
    }
  }
  study.own["verdict"] = failures == 0 ? "pass" : "fail";
  const std::string headline =
      failures == 0 ? fmt::format("PASS: all {} checks hold.", rows.size() - 1)
                    : fmt::format("FAIL: {} of {} checks did not hold. Do not roll forward.",
                                  failures, rows.size() - 1);
  study.page.add_verdict(failures == 0, headline, kModelledEvidence);
  study.add_table("Checks", rows);
  study.conclusion = headline + "\n" + terminal_paragraph(kModelledEvidence);
}

Json rehearsal_json(const Rehearsal& rehearsal, const std::optional<RehearsalResult>& result) {
  if (!result) return nullptr;
  return {{"first_hosts", rehearsal.first_hosts()},
          {"harm", result->harm},
          {"delay", result->delay},
          {"share", result->share},
          {"recovery_ns", result->recovery ? Json(result->recovery->ns()) : Json()}};
}

std::string sources_text(const Json& own) {
  std::string text;
  for (const char* const role : {"candidate", "baseline"}) {
    const Json& side = own[role];
    text += fmt::format("{}: {}\nsha256: {}\n  {}\n\n", role, side["cc"].get<std::string>(),
                        side["sha256"].get<std::string>(),
                        fmt::join(side["files"].get<std::vector<std::string>>(), "\n  "));
  }
  return std::string(trim(text));
}

}  // namespace

Study gate(const StudyOptions& options, Runner& runner) {
  const GatePlan plan = read_gate_plan(options);
  const Rehearsal rehearsal(plan);
  const std::vector<Job> jobs = gate_jobs(plan, rehearsal, runner);
  const auto short_name = [](const Side& side) {
    return std::filesystem::path(side.name()).filename().string() +
           (side.controller.at("params").items.empty() ? "" : " (own parameters)");
  };
  Study study(
      "gate", "Gate for " + short_name(plan.candidate),
      fmt::format("Candidate {} against baseline {}, in {} with {} each. {}",
                  short_name(plan.candidate), short_name(plan.baseline),
                  count_of(std::ssize(plan.scenarios), "scenario"),
                  count_of(static_cast<int64_t>(plan.seeds), "seed"), rehearsal.description()));
  study.own = {{"verdict", "fail"},
               {"evidence", kModelledEvidence},
               {"candidate", hash_of(plan.candidate, plan)},
               {"baseline", hash_of(plan.baseline, plan)}};
  prepare_output(options);
  study.runs = runner.run(jobs);

  std::vector<Evidence> scenarios;
  for (const PlannedScenario& planned : plan.scenarios) {
    scenarios.push_back({planned.name, planned.is_standard,
                         runs_of(study.runs, 2 * scenarios.size(), plan.seeds),
                         runs_of(study.runs, 2 * scenarios.size() + 1, plan.seeds)});
  }
  const Runs rehearsed = Runs(study.runs).subspan(2 * scenarios.size() * plan.seeds);
  const Evidence rollout{"the rehearsal", false, rehearsed.first(rehearsed.size() / 2),
                         rehearsed.last(rehearsed.size() / 2)};
  const std::optional<RehearsalResult> result =
      Rehearsal::measure(rollout.candidate, rollout.baseline, plan.rollout);
  study.own["rehearsal"] = rehearsal_json(rehearsal, result);
  std::vector<GateCheck> checks = check_evidence(plan, scenarios, study.runs);
  std::ranges::move(check_rollout(plan.rollout, result), std::back_inserter(checks));
  check_it_suits_a_card(choice_of_side(plan.candidate, plan), checks);
  const std::string hash = study.own["candidate"]["sha256"];
  if (hash_of(plan.candidate, plan)["sha256"] != hash) {
    checks.push_back({"gate-source-changed", "evidence", "the source stayed the same",
                      GateCheck::Outcome::kFail,
                      "It changed during the runs. Run the gate again."});
  }

  const Rows table = evidence_table(scenarios);
  scenarios.push_back(rollout);
  add_run_findings(scenarios, study);
  if (result && result->share < kLeastFairShare) {
    study.findings.push_back(
        {"first-hosts-starved", Severity::kWarning, some_of(rehearsal.first_hosts()),
         fmt::format("Beside the baseline, the candidate got {:.0f}% of its usual goodput. Roll it "
                     "out to all the hosts of a job at once.",
                     100 * result->share)});
  }
  add_verdict(checks, study);
  study.conclusion += fmt::format("The candidate's source has SHA-256 {}.\n", hash);
  Rehearsal::add_chart(rollout.candidate, rollout.baseline, study.page);
  study.page.add_table("Evidence", table, "± is the 95% confidence interval over the seeds.");
  study.page.add_code("Sources", sources_text(study.own), false);
  study.page.add_code("The plan", plan.resolved_yaml, false);
  study.files["junit.xml"] = junit_xml(checks, {{"evidence", kModelledEvidence},
                                                {"candidate", plan.candidate.name()},
                                                {"sha256", hash},
                                                {"baseline", plan.baseline.name()}});
  return study;
}

}  // namespace rocelab
