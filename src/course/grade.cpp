#include "course/grade.h"

#include <fmt/format.h>

#include "core/interrupts.h"
#include "core/process.h"
#include "core/temp_folder.h"
#include "core/text.h"
#include "core/unit_text.h"
#include "course/generate.h"
#include "evaluate/approximate_runs.h"
#include "evaluate/metric.h"
#include "formats/scenario/skip.h"
#include "report/findings_json.h"

namespace rocelab {
namespace {

namespace fs = std::filesystem;

constexpr int kDidNotBuild = 97;
constexpr int kHasNoLab = 98;
constexpr int kTimedOut = 124;

// Its arguments are the folder, the lab's scenario, its node, seconds, the build and the run.
constexpr const char* kHarness = R"(
cd "$1" || exit
enter=()
if [[ $2 ]]; then
  trap 'rocelab lab down >/dev/null' EXIT
  rocelab lab up "$2" --fresh >/dev/null && rocelab lab exec "$3" -- true || exit 98
  enter=(rocelab lab exec "$3" --)
fi
trap 'kill $!; exit 130' INT TERM
limited() { timeout -k 2 "$1" "${enter[@]}" bash -c "$2" </dev/null & wait $!; }
limited "$4" "$5" >../build.log 2>&1 || { cat ../build.log >&2; exit 97; }
limited "$4" "$6"
status=$?
exit $((status == 97 || status == 98 ? 1 : status == 137 ? 124 : status))
)";

// From the first that speaks of an error, or else the last.
std::string telling_lines(std::string_view text) {
  constexpr ptrdiff_t kMost = 6;
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, "\n")) lines.push_back(printable(line));
  auto first = std::ranges::find_if(
      lines, [](std::string_view line) { return line.find("error:") != std::string_view::npos; });
  if (first == lines.end()) first = lines.end() - std::min(kMost, std::ssize(lines));
  return lines.empty()
             ? ""
             : fmt::format("\n{}",
                           fmt::join(first, first + std::min(kMost, lines.end() - first), "\n"));
}

// A JSON document, or else lines of NAME=NUMBER among others.
Metrics figures_in(const std::string& output, const Json& document) {
  if (document.is_object()) return metrics_of(document);
  Metrics metrics;
  for (const std::string_view line : split(output, "\n")) {
    const size_t equals = line.find('=');
    if (equals != std::string_view::npos)
      metrics.emplace(metrics.begin(), trim(line.substr(0, equals)),
                      plain_number(trim(line.substr(equals + 1))));
  }
  return metrics;
}

std::string why_it_failed(const ProcessResult& result, const Json& document) {
  for (const Json& finding :
       document.is_object() ? document.value("findings", Json::array()) : Json::array()) {
    if (finding.is_object() && finding.contains("message") &&
        finding.value("severity", Json()) == "error")
      return finding["message"].is_string() ? finding["message"].get<std::string>() : "";
  }
  return fmt::format("It ended with status {}.{}", result.status, telling_lines(result.errors));
}

// The card's own DCQCN must not earn a participant's mark. Empty if their program acted.
std::string why_program_was_idle(const Json& summary) {
  if (!summary.contains("controllers") || !summary.contains("digest")) return "";
  for (const Finding& finding : findings_from(summary["findings"])) {
    for (const Json& program : summary["controllers"]) {
      if (finding.code == "controller-idle" && program["name"] == finding.where)
        return finding.message;
    }
  }
  return "";
}

bool has_set_steady_aside(const Json& document) {
  return document.contains("findings") &&
         std::ranges::any_of(document["findings"], [](const Json& finding) {
           return finding.contains("code") && finding["code"] == kSkipIgnored;
         });
}

void judge(const Exercise& exercise, const ProcessResult& result, Mark& mark) {
  const auto fail = [&](std::string evidence, std::string hint) {
    mark.outcome = result.status == kDidNotBuild ? Mark::Outcome::kUnbuilt : Mark::Outcome::kFailed;
    mark.evidence = std::move(evidence);
    mark.hint = std::move(hint);
  };
  if (result.status == kDidNotBuild)
    return fail("It does not build." + telling_lines(result.errors), "Fix the first error.");
  if (result.status == kTimedOut)
    return fail(fmt::format("It had not ended after {}.{}", rounded(exercise.time_limit),
                            telling_lines(result.errors)),
                exercise.hint);
  const Json document = Json::parse(result.output, nullptr, false);
  if (result.status != 0) return fail(why_it_failed(result, document), exercise.hint);
  const Metrics figures = figures_in(result.output, document);
  if (is_approximate(figures))
    return fail("Its figures are approximate, and a mark needs exact ones.",
                "Run it without 'skip: steady'.");
  // An exercise that has its own bound on the flows says how many may be left.
  const bool counts_flows = std::ranges::any_of(exercise.checks, [](const Exercise::Check& check) {
    const std::string& metric = check.requirement.metric();
    return metric == "unfinished_flows" || metric == "flows.finished";
  });
  const double unfinished = counts_flows ? 0 : value_in(figures, "unfinished_flows").value_or(0);
  std::vector<std::string> seen;
  for (const Exercise::Check& check : exercise.checks) {
    const std::string& metric = check.requirement.metric();
    const std::optional<double> value = value_in(figures, metric);
    if (!value)
      return fail(
          fmt::format("There was no figure for {}.{}", metric, telling_lines(result.errors)),
          check.hint);
    const std::string figure = fmt::format("{} is {}", metric, metric_text(metric, value));
    if (!check.requirement.is_met_by(*value))
      return fail(fmt::format("{}, where {} is wanted.{}", figure, check.requirement.text(),
                              exercise.lab.empty() ? "" : telling_lines(result.errors)),
                  check.hint);
    if (unfinished > 0 && !check.requirement.is_lower_bound())
      return fail(fmt::format("{}, but {} did not finish, which flatters it.", figure,
                              count_of(std::llround(unfinished), "flow")),
                  check.hint);
    if (std::ranges::count(seen, figure) == 0) seen.push_back(figure);
  }
  if (const std::string why = why_program_was_idle(document); !why.empty())
    return fail(why, exercise.hint);
  mark.evidence = fmt::format("{}", fmt::join(seen, ", "));
  if (has_set_steady_aside(document))
    mark.evidence += "\nIt ran exactly, in spite of 'skip: steady'.";
}

class Grader {
 public:
  Grader(const Course& course, const Grading& grading) : course_(course), grading_(grading) {
    if (!std::filesystem::exists(course.folder / kCourseFile))
      throw InputError({course.folder.string()},
                       fmt::format("there is no {} here, and so no exercises", kCourseFile),
                       "Name the course first, and then the participant's folder. A course lists "
                       "them under 'exercises'.");
    if (course.exercises.empty())
      throw InputError({(course.folder / kCourseFile).string()}, "the course lists no exercises",
                       "Add them under 'exercises'.");
    for (const std::string& name : grading.only) {
      if (std::ranges::count(course.exercises, name, &Exercise::name) == 0)
        throw InputError({"--exercise " + name}, "the course has no such exercise",
                         suggest(name, names_of(course.exercises)));
    }
    fs::create_directory(scratch_.path() / "bin");
    fs::create_symlink(this_program(), scratch_.path() / "bin/rocelab");
  }

  // It must be filled before mark_all().
  fs::path fresh_folder() const {
    fs::remove_all(work());
    return work();
  }

  void mark_all(const std::string& subject) {
    for (const Exercise& exercise : course_.exercises) {
      if (interrupts_.came()) return;
      if (!grading_.only.empty() && std::ranges::count(grading_.only, exercise.name) == 0) continue;
      const ProcessResult result = run(exercise);
      if (interrupts_.came()) return;
      if (result.status == kHasNoLab)
        throw InputError({exercise.lab.string()},
                         "the exercise's lab does not come up:" + telling_lines(result.errors),
                         "Fix the course.");
      Mark& mark = marks_.emplace_back(Mark{exercise.name, exercise.title, subject});
      judge(exercise, result, mark);
      grading_.on_mark(mark);
    }
  }

  std::vector<Mark> marks() && {
    if (interrupts_.came()) throw Interrupted();
    return std::move(marks_);
  }

 private:
  fs::path work() const { return scratch_.path() / "work"; }

  // In a lab's shell, the lab's own commands would stand in for the real ones.
  std::string search_path() const {
    std::string path = scratch_.path() / "bin";
    const std::string usual = environment("PATH");
    for (const std::string_view folder : split(usual, ":")) {
      if (folder != environment("ROCELAB_FOLDER") + "/bin" || folder == "/bin")
        path.append(":").append(folder);
    }
    return path;
  }

  ProcessResult run(const Exercise& exercise) const {
    return run_process(
               {"bash", "-c", kHarness, "grade", work(), exercise.lab, exercise.node,
                std::to_string(exercise.time_limit / 1_s), exercise.build, exercise.run},
               {"PATH=" + search_path(), "ROCELAB_LABS=" + (scratch_.path() / "labs").string(),
                "ROCELAB_LAB=default", "LC_ALL=C", fmt::format("{}=1", kExactVariable),
                "COURSE=" + fs::canonical(course_.folder).string()})
        .value_or(ProcessResult{127, {}, "bash cannot be run", 0, {}});
  }

  const Course& course_;
  const Grading& grading_;
  Interrupts interrupts_;
  TempFolder scratch_;
  std::vector<Mark> marks_;
};

constexpr std::array kOutcomes{"passed", "failed", "unbuilt"};

}  // namespace

std::vector<Mark> grade(const Course& course, const fs::path& folder, const Grading& grading) {
  if (!fs::is_directory(folder))
    throw InputError({folder.string()}, "there is no such folder",
                     "Name the participant's folder.");
  Grader grader(course, grading);
  fs::copy(fs::canonical(folder), grader.fresh_folder(),
           fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  grader.mark_all({});
  return std::move(grader).marks();
}

std::vector<Mark> prove(const Course& course, const Grading& grading) {
  const Generated made = generate(course);
  Grader grader(course, grading);
  write_tree(grader.fresh_folder(), made.solution);
  grader.mark_all("solution");
  write_tree(grader.fresh_folder(), made.scaffold);
  grader.mark_all("scaffold");
  return std::move(grader).marks();
}

std::string mark_text(const Mark& mark) {
  constexpr std::array kWords{"pass", "FAIL", "FAIL"};
  constexpr std::array kOfScaffolds{"passes, with nothing done", "builds and fails",
                                    "does not build"};
  const auto outcome = static_cast<size_t>(mark.outcome);
  const bool is_scaffold = mark.subject == "scaffold";
  std::string text = fmt::format(
      "{}  {}{}{}\n", is_scaffold ? kWords[mark.is_as_it_should_be() ? 0 : 1] : kWords.at(outcome),
      mark.exercise, mark.subject.empty() ? "" : ", " + mark.subject,
      is_scaffold          ? fmt::format(": {}", kOfScaffolds.at(outcome))
      : mark.title.empty() ? ""
                           : ": " + mark.title);
  if (is_scaffold && mark.is_as_it_should_be()) return text;
  const std::string details = mark.evidence + (mark.hint.empty() ? "" : "\nHint: " + mark.hint);
  for (const std::string_view line : split(details, "\n")) text += fmt::format("      {}\n", line);
  return text;
}

std::string marks_json(const std::vector<Mark>& marks) {
  Json list = Json::array();
  std::vector<Finding> findings;
  for (const Mark& mark : marks) {
    Json& entry =
        list.emplace_back(Json{{"name", mark.exercise},
                               {"title", mark.title},
                               {"status", kOutcomes.at(static_cast<size_t>(mark.outcome))},
                               {"evidence", mark.evidence},
                               {"hint", mark.hint}});
    if (!mark.subject.empty()) entry["subject"] = mark.subject;
    if (mark.is_as_it_should_be()) continue;
    findings.push_back({mark.subject.empty() ? "exercise-failed" : "course-unproved",
                        Severity::kError, mark.exercise,
                        std::string(trim(mark.subject.empty() ? mark.evidence + " " + mark.hint
                                                              : mark_text(mark)))});
  }
  return json_text({{"format", 1}, {"exercises", list}, {"findings", findings_json(findings)}});
}

}  // namespace rocelab
