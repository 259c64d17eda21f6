#include "evaluate/gate_plan.h"

#include <fmt/format.h>

#include "core/pasted.h"
#include "core/text.h"
#include "core/unit_text.h"
#include "evaluate/grid.h"
#include "evaluate/standard.h"
#include "formats/scenario/overrides.h"
#include "formats/scenario/parts.h"
#include "formats/section.h"
#include "formats/yaml.h"

namespace rocelab {
namespace {

std::vector<std::string> plan_keys() {
  return {"candidate", "baseline", "scenarios", "seeds", "require", "rollout"};
}

// `candidate: dcqcn` is short for `candidate: {cc: dcqcn}`.
void spell_out_sides(Value& root) {
  for (Value& value : root.items) {
    if (value.kind != Value::Kind::kText || (value.key != "candidate" && value.key != "baseline"))
      continue;
    Value section = Value::map(value.position);
    section.key = value.key;
    section.set("cc", value);
    value = std::move(section);
  }
}

GateSide read_side(Value& value) {
  text_of(Section(value, {"cc", "params", "pcc"}).need("cc", "./my-controller"));
  pin_controller_paths(value);
  return {value.key, value};
}

std::vector<PlannedScenario> read_scenarios(Value& value,
                                            const std::vector<std::string>& assignments) {
  std::vector<PlannedScenario> scenarios;
  const auto add = [&](std::string name, TextFile file, bool is_standard) {
    Job job{.scenario = std::make_shared<TextFile>(std::move(file)), .changes = {}};
    job.changes.assignments = assignments;
    job.settings["scenario"] = name;
    scenarios.push_back({std::move(name), std::move(job), is_standard});
  };
  for (const Value* const entry : one_or_each(value)) {
    if (text_of(*entry) != "standard") {
      const std::filesystem::path path = path_of(*entry);
      add(entry->text, {path, read_pasted_file(path, entry->position)}, false);
      continue;
    }
    for (const EmbeddedFile& file : standard_suite()) {
      add(std::filesystem::path(file.name).stem(),
          {fmt::format("the standard suite's {}", file.name), std::string(file.text)}, true);
    }
  }
  if (scenarios.empty()) refuse(value, "there is no scenario", "List some files, or 'standard'.");
  return scenarios;
}

// A placeholder is no answer.
std::string read_answer(const Value* value) {
  if (value == nullptr) return "";
  if (value->kind != Value::Kind::kText)
    return value->items.empty() ? "" : std::string(trim(to_yaml(*value)));
  const std::string text(trim(value->text));
  const bool is_placeholder =
      std::ranges::count(split("no none false n/a tbd todo ? -", " "), lower_case(text)) > 0;
  return is_placeholder ? "" : text;
}

Rollout read_rollout(Value& value) {
  Section section(value, {"first_hosts", "max_harm", "max_delay", "min_share", "recover_within",
                          "out_of_band", "escalation"});
  const Value& delay = section.get("max_delay", "4");
  Rollout rollout{.first_hosts = section.get("first_hosts", "5%"),
                  .max_harm = fraction_of(section.get("max_harm", "20%")),
                  .max_delay = parse_number(text_of(delay), delay.position),
                  .min_share = fraction_of(section.get("min_share", "50%")),
                  .recover_within = {},
                  .out_of_band = read_answer(section.find("out_of_band")),
                  .escalation = read_answer(section.find("escalation"))};
  if (rollout.max_delay < 1)
    refuse(delay, "max_delay is a factor of 1 or more", "Write one like 4.");
  if (const Value* const limit = section.find("recover_within"))
    rollout.recover_within = duration_of(*limit, {}, kLongestRun);
  return rollout;
}

// Ours are added to the plan, so that the resolved plan shows them. They are in no file.
std::vector<Requirement> read_requirements(Value& value) {
  Value all;
  all.key = value.key;
  if (value.kind == Value::Kind::kEmpty) {
    for (const std::string_view text : kUsualRequirements)
      all.append(Value::of(std::string(text), {}));
  } else {
    for (const Value* const entry : one_or_each(value)) all.append(*entry);
  }
  std::vector<Requirement> requirements;
  for (const Value& entry : all.items) requirements.emplace_back(text_of(entry), entry.position);
  for (const std::string_view text : kSafetyRequirements) {
    const Requirement ours{std::string(text), {}};
    if (std::ranges::count(requirements, ours.metric(), &Requirement::metric) > 0) continue;
    all.append(Value::of(ours.text(), {}));
    requirements.push_back(ours);
  }
  if (value.kind != Value::Kind::kEmpty) {
    if (!bounds_time_of_job(requirements, 0))
      all.append(Value::of(std::string(kStepRequirement), {}));
    requirements.emplace_back(std::string(kStepRequirement), Position());
  }
  value = std::move(all);
  return requirements;
}

}  // namespace

Job GateSide::on_every_host(Job job) const {
  job.settings["role"] = role;
  job.exact_for = "the gate";
  return job.with({Edit::Kind::kController, controller});
}

GateSide GateSide::as_in(const LoadedScenario& loaded) const {
  Value hosts = parse_yaml(loaded.resolved_yaml, {to_string(controller.position)}).at("hosts");
  const bool is_program = loaded.scenario.host_settings[0].controller.pcc.has_value();
  hosts.items.remove_if([&](const Value& entry) {
    return entry.key != "cc" && entry.key != "params" && !(is_program && entry.key == "pcc");
  });
  return {role, std::move(hosts)};
}

Job GatePlan::bare_job() const {
  Job job{.scenario = nullptr, .changes = {}};
  for (const std::string& assignment : scenarios[0].job.changes.assignments) {
    for (const char* const part :
         {"profile", "switches", "hosts", "topology.speed", "topology.delay"}) {
      if (assignment.starts_with(part)) job.changes.assignments.push_back(assignment);
    }
  }
  return job;
}

GatePlan read_gate_plan(const StudyOptions& options) {
  const TextFile file = read_named_file(options.file);
  Value root = parse_yaml(file.text, {file.path, 1});
  if (root.kind != Value::Kind::kMap || root.find("topology") != nullptr) {
    refuse(root, "this is not a gate's plan",
           "A plan has at least 'candidate: {cc: ./my-controller}'; see examples/gate.yaml.");
  }
  if (root["baseline"].kind == Value::Kind::kEmpty)
    root.set("baseline", Value::of("dcqcn", root.position));
  spell_out_sides(root);
  std::vector<std::string> for_scenarios;
  for (const std::string& assignment : options.assignments) {
    const std::string first(trim(assignment.substr(0, assignment.find_first_of(".[="))));
    if (std::ranges::count(plan_keys(), first) > 0) {
      apply_assignment(root, assignment);
      spell_out_sides(root);
    } else {
      for_scenarios.push_back(assignment);
    }
  }
  Section section(root, plan_keys());
  GatePlan plan;
  plan.candidate = read_side(section.need("candidate", "{cc: ./my-controller}"));
  plan.baseline = read_side(section.need("baseline", "{cc: dcqcn}"));
  plan.scenarios = read_scenarios(section.get("scenarios", "standard"), for_scenarios);
  plan.seeds = static_cast<size_t>(
      integer_of(section.get("seeds", "5"), 1,
                 static_cast<int64_t>(kMostRuns / 2 / (plan.scenarios.size() + 1))));
  plan.requirements = read_requirements(root["require"]);
  plan.rollout = read_rollout(root["rollout"]);
  plan.resolved_yaml = to_yaml(root);
  return plan;
}

}  // namespace rocelab
