#include "workbench/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <regex>

#include "core/temp_folder.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/unit_text.h"
#include "doca/compiler.h"
#include "doca/sources.h"
#include "report/findings_json.h"
#include "report/terminal.h"
#include "run/simulation.h"
#include "workbench/hard_cases.h"
#include "workbench/info.h"
#include "workbench/portability.h"

namespace rocelab {
namespace {

// A probe's timeout is rightly far above the base RTT, and a margin over it rightly below.
std::vector<Finding> check_thresholds(const ProgramInfo& program, Duration base_rtt) {
  const std::regex is_delay("rtt|delay|target|t_low|t_high|latency");
  const std::regex is_exempt("timeout|time-out|abort|only|enable");
  const std::regex is_margin("relative|queue|past the|gradient|min");
  std::vector<Finding> findings;
  for (const DeclaredSlot& slot : program.slots) {
    for (const DeclaredParameter& parameter : slot.algorithm.parameters) {
      const std::string words = lower_case(parameter.name + " " + parameter.meaning);
      const Duration value = Duration::from_ns(parameter.fallback);
      if (!std::regex_search(lower_case(parameter.name), is_delay) ||
          std::regex_search(words, is_exempt) || parameter.most < 10'000)
        continue;
      const bool too_low = value < base_rtt && !std::regex_search(words, is_margin);
      if (!too_low && value <= base_rtt * 100) continue;
      findings.push_back(
          {"threshold-far-from-rtt", Severity::kWarning, parameter.name,
           fmt::format(
               "Read as nanoseconds, its default is {}, and this fabric's base RTT is {}: {}.",
               rounded(value), rounded(base_rtt),
               too_low ? "even an empty path is past it"
                       : "a queue would be very long before it is reached")});
    }
  }
  return findings;
}

class Checker {
 public:
  Checker(const Subject& subject, const std::string& program)
      : subject_(subject), program_(program) {}

  CheckReport run() && {
    const LoadedScenario alone = subject_.alone();
    const ControllerChoice& choice = alone.scenario.host_settings[0].controller;
    report_.name = choice.short_name();
    if (choice.pcc) check_sources(*choice.pcc, choice.position);
    for (const HardCase& hard_case : hard_cases()) {
      run_case(hard_case, choice.pcc.has_value());
      // Each would take its two seconds.
      if (std::ranges::count(case_findings_, "controller-hang", &Finding::code) > 0) break;
    }
    add(case_findings_);
    if (choice.pcc && report_.cases[0].totals) {
      const Simulation simulation(alone.scenario);
      add(check_thresholds(inspect(choice),
                           simulation.fabric().flows().connections()[0].baseline.base_rtt));
    }
    std::ranges::stable_sort(report_.findings, {}, &Finding::severity);
    return std::move(report_);
  }

 private:
  void add(const std::vector<Finding>& findings) {
    std::ranges::copy(findings, std::back_inserter(report_.findings));
  }

  // The same fault in several cases is told once, with the cases' names.
  void add_from_case(const std::vector<Finding>& findings) {
    for (const Finding& finding : findings) {
      const auto earlier = std::ranges::find(case_findings_, finding.code, &Finding::code);
      if (earlier == case_findings_.end()) {
        case_findings_.push_back(finding);
      } else if (!earlier->where.ends_with(finding.where) && finding.severity != Severity::kInfo) {
        earlier->where += ", " + finding.where;
      }
    }
  }

  void check_sources(const PccSettings& pcc, const Position& at) {
    add(check_portability(pcc.build, at));
    if (!pcc.np_folder.empty()) add(check_portability(np_build_of(pcc), at));
    runtime_ = trim(Sources(pcc.build, at).run_compiler({"-print-file-name=libasan.so"}));
    if (!std::filesystem::exists(runtime_)) {
      throw InputError(at, "the C compiler has no AddressSanitizer run-time",
                       "Use GCC, with its libasan.");
    }
  }

  // Returns whether the controller lived through it.
  bool run_sanitized(const HardCase& hard_case) {
    const TempFolder folder;
    const std::string path = (folder.path() / "case.yaml").string();
    write_text_file(path, hard_case.yaml);
    std::vector<std::string> command{program_, "run",
                                     path,     "--json",
                                     "--cc",   subject_.controller,
                                     "--set",  "hosts.pcc.sanitize=true"};
    for (const std::string& assignment : subject_.assignments)
      command.insert(command.end(), {"--set", assignment});
    const ProcessResult result =
        run_process(command, {"LD_PRELOAD=" + runtime_,
                              "ASAN_OPTIONS=detect_leaks=0:detect_odr_violation=0:abort_on_error=1:"
                              "handle_abort=0:symbolize=0"})
            .value_or(ProcessResult());

    std::smatch match;
    std::vector<Finding> findings;
    if (std::regex_search(result.errors, match,
                          std::regex(R"(([^\n]{1,300}:\d+):\d+: runtime error: ([^\n]{1,300}))"))) {
      findings.push_back({"undefined-behaviour", Severity::kError, hard_case.name,
                          fmt::format("{}: {}.", match.str(1), match.str(2))});
    }
    const bool bad_memory =
        std::regex_search(result.errors, match, std::regex(R"(AddressSanitizer: ([a-z-]{1,60}))"));
    const Json summary = Json::parse(result.output, nullptr, false);
    if (summary.is_discarded()) {
      findings.push_back(
          {"controller-crash", Severity::kError, hard_case.name,
           fmt::format("The run itself died: {}", trim(result.errors).substr(0, 400))});
    } else if (summary["ending"] == "controller-fault") {
      const Json& fault = summary["findings"][0];
      const std::string cause =
          bad_memory ? fmt::format("AddressSanitizer found a {}. ", match.str(1)) : "";
      findings.push_back({fault["code"], Severity::kError, hard_case.name,
                          cause + fault["message"].get<std::string>()});
    }
    add_from_case(findings);
    return !summary.is_discarded() && summary["ending"] != "controller-fault";
  }

  void run_case(const HardCase& hard_case, bool is_program) {
    const LoadedScenario loaded = subject_.in(hard_case.yaml);
    report_.cases.push_back({hard_case.name, {}});
    if (is_program && !run_sanitized(hard_case)) return;
    const Results results = rocelab::run(loaded.scenario);
    if (results.ending != Ending::kControllerFault) {
      report_.cases.back().totals = results.totals;
      add_from_case(judge(hard_case, loaded.scenario, results, incast_ ? &*incast_ : nullptr));
      if (hard_case.name == "incast") incast_ = results.totals;
    }
    for (Finding finding : results.findings) {
      // A case's own set-up is no news, and not every controller is meant to heed marks.
      const bool set_up = finding.code == "no-contention" || finding.code == "no-pause" ||
                          finding.code == "ack-timeouts" || finding.code == "probes-unanswered" ||
                          (finding.code == "controller-idle" &&
                           (hard_case.name == "slot 15" || hard_case.name == "marking stops"));
      finding.where = hard_case.name;
      if (!set_up) add_from_case({finding});
    }
  }

  const Subject& subject_;
  const std::string& program_;
  std::string runtime_;
  std::optional<Totals> incast_;
  std::vector<Finding> case_findings_;
  CheckReport report_;
};

}  // namespace

CheckReport check_controller(const Subject& subject, const std::string& program) {
  return Checker(subject, program).run();
}

std::string check_text(const CheckReport& report) {
  std::string text = fmt::format("{}\n\n  {:<15}{:>12}{:>10}{:>12}{:>9}\n", report.name, "case",
                                 "goodput", "fairness", "mean queue", "drops");
  for (const auto& [name, totals] : report.cases) {
    text += totals ? fmt::format("  {:<15}{:>12}{:>10.3f}{:>12}{:>9}\n", name,
                                 rounded(totals->goodput), totals->fairness.value_or(0),
                                 rounded(totals->queue.mean), totals->drops)
                   : fmt::format("  {:<15}{:>12}\n", name, "failed");
  }
  return fmt::format("{}{}\n{} All of this is modelled.\n", text,
                     terminal_findings(report.findings), terminal_verdict(report.findings));
}

std::string check_json(const CheckReport& report) {
  Json cases = Json::array();
  for (const auto& [name, totals] : report.cases) {
    Json& entry = cases.emplace_back(Json{{"name", name}, {"completed", totals.has_value()}});
    if (!totals) continue;
    entry.update({{"goodput_gbps", totals->goodput.gbps()},
                  {"fairness", totals->fairness.value_or(0)},
                  {"queue_mean_bytes", totals->queue.mean.count()},
                  {"drops", totals->drops}});
  }
  return json_text(
      {{"name", report.name}, {"cases", cases}, {"findings", findings_json(report.findings)}});
}

}  // namespace rocelab
