#include "formats/scenario/skip.h"

#include <fmt/format.h>

#include "core/process.h"
#include "formats/scenario/keys.h"
#include "formats/section.h"
#include "formats/yaml.h"

namespace rocelab {

Skip read_skip(Value& value, Inputs& inputs) {
  const auto skip = static_cast<Skip>(choice_of(value, choices_at("skip")));
  if (skip != Skip::kSteady || environment(kExactVariable).empty()) return skip;
  inputs.remark(value.position,
                fmt::format("'skip: steady' is set aside, since {} is set, as it is for grading. "
                            "The results are exact.",
                            kExactVariable),
                kSkipIgnored);
  value.text = "exact";
  return Skip::kExact;
}

void take_exact_path(LoadedScenario& loaded, std::string_view work) {
  if (loaded.scenario.skip != Skip::kSteady) return;
  loaded.scenario.skip = Skip::kExact;
  Value root = parse_yaml(loaded.resolved_yaml, {loaded.name});
  root["skip"].text = "exact";
  loaded.resolved_yaml = to_yaml(root);
  loaded.inputs.remark(
      {"skip"},
      fmt::format(
          "'skip: steady' is set aside, since {} needs the exact path. The results are exact.",
          work),
      kSkipIgnored);
}

LoadedScenario with_every_packet(LoadedScenario loaded, std::string_view work) {
  if (loaded.scenario.skip != Skip::kSteady) return loaded;
  loaded.scenario.skip = Skip::kNone;
  loaded.inputs.remark({"skip"},
                       fmt::format("'skip: steady' is set aside. Every packet is run, since {} can "
                                   "be changed at any time.",
                                   work),
                       kSkipIgnored);
  return loaded;
}

}  // namespace rocelab
