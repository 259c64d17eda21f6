#include "formats/scenario/overrides.h"

#include <fmt/format.h>

#include <array>

#include "core/text.h"
#include "core/unit_text.h"
#include "formats/section.h"
#include "formats/yaml.h"

namespace rocelab {
namespace {

struct Choice {
  std::string_view key;  // Empty for parameters that outlast any choice.
  std::string_view parameters;
};
constexpr auto kChoices = std::to_array<Choice>({{"cc", "params"},
                                                 {"cc", "pcc"},
                                                 {"nic", "nic_params"},
                                                 {"asic", "asic_params"},
                                                 {"nic", "card"},
                                                 {"", "guest"}});

Value& step_into(Value& parent, std::string_view step, const Position& flag) {
  if (parent.kind == Value::Kind::kText) {
    throw InputError(flag,
                     fmt::format("'{}' is a single value, with no '{}' in it", parent.key, step),
                     "End the path there.");
  }
  if (parent.kind != Value::Kind::kList) {
    const bool is_new = parent.find(step) == nullptr;
    Value& child = parent[step];
    if (is_new) child.position = flag;
    return child;
  }
  const double index = plain_number(step).value_or(-1);
  if (index < 0 || index >= static_cast<double>(parent.items.size())) {
    throw InputError(flag, fmt::format("the list '{}' has no entry '{}'", parent.key, step),
                     fmt::format("Entries count from 0, and it has {}.", parent.items.size()));
  }
  return *std::next(parent.items.begin(), static_cast<ptrdiff_t>(index));
}

}  // namespace

void override_setting(Value& section, const Value& value) {
  for (const Choice& choice : kChoices) {
    Value* const parameters = section.find(choice.parameters);
    if (parameters == nullptr) continue;
    if (value.key == choice.parameters && value.kind == Value::Kind::kMap) {
      entries_of(*parameters);
      for (const Value& entry : value.items) parameters->set(entry.key, entry);
      return;
    }
    const Value* const chosen = section.find(choice.key);
    if (value.key == choice.key && chosen != nullptr && chosen->text != value.text) {
      section.erase(choice.parameters);
    }
  }
  section.set(value.key, value);
}

void apply_assignment(Value& root, const std::string& assignment, std::string_view option) {
  const Position flag{fmt::format("{} {}", option, assignment)};
  const size_t equals = assignment.find('=');
  const auto steps = split(trim(std::string_view(assignment).substr(0, equals)), ".[]");
  if (equals == std::string::npos || steps.empty()) {
    throw InputError(flag, "this is not KEY=VALUE", "Write it like --set topology.speed=400G.");
  }
  Value* parent = &root;
  for (size_t i = 0; i + 1 < steps.size(); ++i) parent = &step_into(*parent, steps[i], flag);
  Value& target = step_into(*parent, steps.back(), flag);
  Value value = parse_yaml(assignment.substr(equals + 1), flag);
  value.key = target.key;
  if (value.kind == Value::Kind::kList) {
    for (Value& item : value.items) item.key = value.key;
  }
  if (parent->kind == Value::Kind::kMap && value.kind == Value::Kind::kText) {
    override_setting(*parent, value);
  } else {
    target = std::move(value);
  }
}

}  // namespace rocelab
