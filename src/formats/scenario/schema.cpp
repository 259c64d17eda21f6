#include "formats/scenario/schema.h"

#include <nlohmann/json.hpp>

#include "formats/scenario/keys.h"

namespace rocelab {
namespace {

using Schema = nlohmann::ordered_json;

Schema schema_of(const ScenarioKey& key);

Schema one_of(const std::vector<const char*>& types) { return {{"type", types}}; }

Schema any_scalar() { return one_of({"string", "number", "boolean", "null"}); }

// The reader knows the units. This only catches a value that has no number, or needs a unit.
Schema amount(const char* example, bool needs_unit) {
  Schema schema = one_of({"string", "number", "null"});
  schema["pattern"] = R"(^\s*[0-9.])";
  schema["minimum"] = 0;
  if (needs_unit) schema.update({{"if", {{"const", 0}}}, {"else", one_of({"string", "null"})}});
  schema["examples"] = {example};
  return schema;
}

Schema map_of(const std::vector<ScenarioKey>& keys) {
  Schema schema = one_of({"object", "null"});
  schema["additionalProperties"] = false;
  for (const ScenarioKey& key : keys) schema["properties"][key.name] = schema_of(key);
  return schema;
}

Schema list_of_schemas(const Schema& item) {
  return {{"type", {"array", "null"}}, {"items", item}};
}

// Each key refers to its like under `hosts` or `switches`.
Schema node_schema(const std::vector<ScenarioKey>& keys) {
  Schema schema = map_of({});
  const std::vector<std::string> of_hosts = keys_at("hosts");
  for (const ScenarioKey& key : keys) {
    const std::string section = std::ranges::count(of_hosts, key.name) > 0 ? "hosts" : "switches";
    schema["properties"][key.name]["$ref"] = "#/properties/" + section + "/properties/" + key.name;
  }
  return schema;
}

Schema form_of(const ScenarioKey& key) {
  using Form = ScenarioKey::Form;
  Schema schema = any_scalar();
  switch (key.form) {
    case Form::kTime:
      return amount("1us", true);
    case Form::kSize:
      return amount("2MB", false);
    case Form::kRate:
      return amount("100G", true);
    case Form::kShare:
      return amount("30%", false);
    case Form::kWhole:
      return amount("1", false);
    case Form::kFlag:
      schema["examples"] = {true, false};
      break;
    case Form::kText:
      if (!key.choices.empty()) schema["examples"] = key.choices;
      break;
    case Form::kChoice:
      schema = {{"enum", key.choices}};
      schema["enum"].push_back(nullptr);
      break;
    case Form::kTexts:
      schema["type"].push_back("array");
      schema["items"] = any_scalar();
      break;
    case Form::kTable:
      return {{"type", {"object", "null"}}, {"additionalProperties", schema}};
    case Form::kSection:
      return map_of(key.keys);
    case Form::kList:
      return list_of_schemas(map_of(key.keys));
    case Form::kKinds:
      schema = {};
      for (const ScenarioKey& kind : key.keys) schema["anyOf"].push_back(schema_of(kind));
      return list_of_schemas(schema);
    case Form::kByNode:
      return {{"type", {"object", "null"}}, {"additionalProperties", node_schema(key.keys)}};
    case Form::kLoose:
      if (key.keys.empty()) return Schema::object();
      schema = map_of(key.keys);
      schema.erase("type");
      schema["items"] = Schema(schema);
      break;
  }
  return schema;
}

Schema schema_of(const ScenarioKey& key) {
  Schema schema{{"description", key.help}};
  schema.update(form_of(key));
  return schema;
}

}  // namespace

std::string scenario_schema() {
  Schema schema{{"$schema", "http://json-schema.org/draft-07/schema#"},
                {"title", "rocelab scenario"},
                {"required", {"topology"}}};
  schema.update(schema_of(scenario_key("")));
  return schema.dump(2) + "\n";
}

}  // namespace rocelab
