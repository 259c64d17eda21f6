#include "formats/sonic/tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.h"
#include "formats/nvue/ranges.h"
#include "formats/section.h"

namespace rocelab {
namespace {

constexpr auto kTablesByPort = std::to_array<std::string_view>(
    {"PORT_QOS_MAP", "QUEUE", "BUFFER_PG", "BUFFER_QUEUE", "PFC_WD",
     "BUFFER_PORT_INGRESS_PROFILE_LIST", "BUFFER_PORT_EGRESS_PROFILE_LIST"});
constexpr auto kOtherTables = std::to_array<std::string_view>(
    {"PORT", "DEVICE_METADATA", "CABLE_LENGTH", "DSCP_TO_TC_MAP", "DOT1P_TO_TC_MAP",
     "TC_TO_QUEUE_MAP", "TC_TO_PRIORITY_GROUP_MAP", "MAP_PFC_PRIORITY_TO_QUEUE", "SCHEDULER",
     "WRED_PROFILE", "BUFFER_POOL", "BUFFER_PROFILE", "TC_TO_DSCP_MAP", "TC_TO_DOT1P_MAP",
     "SWITCH_TRIMMING", "POLICER"});

bool is_known_table(std::string_view name) {
  return std::ranges::count(kTablesByPort, name) + std::ranges::count(kOtherTables, name) > 0;
}

std::vector<std::string> keys_of(const Value& entry, bool by_port) {
  // Some chips have multicast queues past the eight.
  constexpr int64_t kHighestQueue = 63;
  if (!by_port) return {entry.key};
  const std::string_view key = entry.key;
  const size_t bar = key.rfind('|');
  std::vector<std::string> keys;
  for (const std::string_view port : split(key.substr(0, bar), ",")) {
    if (bar == std::string_view::npos) {
      keys.emplace_back(port);
      continue;
    }
    for (const std::string& n :
         expand_numbers(key.substr(bar + 1), kHighestQueue, "a queue or group", entry.position)) {
      keys.push_back(fmt::format("{}|{}", port, n));
    }
  }
  return keys;
}

void require_map(const Value& value) {
  if (value.kind == Value::Kind::kMap || value.kind == Value::Kind::kEmpty) return;
  refuse(value, fmt::format("'{}' must be an object", value.key),
         R"(config_db.json is laid out as {"TABLE": {"key": {"field": "value"}}}.)");
}

}  // namespace

const Value* SonicEntry::find(std::string_view field) const {
  const auto found = fields.find(field);
  return found == fields.end() || found->second.text.empty() ? nullptr : &found->second;
}

std::string_view SonicEntry::text(std::string_view field) const {
  const Value* const found = find(field);
  return found == nullptr ? std::string_view() : found->text;
}

std::optional<int64_t> SonicEntry::number(std::string_view field, int64_t least,
                                          int64_t most) const {
  const Value* const found = find(field);
  if (found == nullptr) return std::nullopt;
  if (least >= 0 || !found->text.starts_with('-'))
    return integer_of(*found, std::max<int64_t>(least, 0), most);
  Value magnitude = *found;
  magnitude.text.erase(0, 1);
  return -integer_of(magnitude, 0, -least);
}

bool SonicTables::is_config_db(const Value& document) {
  return document.kind == Value::Kind::kMap &&
         std::ranges::any_of(document.items, is_known_table, &Value::key);
}

void SonicTables::add(const Value& document) {
  for (const Value& table : document.items) {
    if (!is_known_table(table.key)) continue;
    require_map(table);
    for (const Value& entry : table.items) {
      require_map(entry);
      for (const std::string& key :
           keys_of(entry, std::ranges::count(kTablesByPort, table.key) > 0)) {
        auto& fields = tables_[table.key][key].fields;
        for (const Value& field : entry.items) {
          Value& stored = fields[field.key] = field;
          // The YANG form has lists where the other has commas.
          for (const Value& item : field.items) stored.text += item.text + ",";
          stored.kind = Value::Kind::kText;
        }
      }
    }
  }
}

const SonicTables::Table& SonicTables::table(std::string_view name) const {
  static const Table nothing;
  const auto found = tables_.find(name);
  return found == tables_.end() ? nothing : found->second;
}

const SonicEntry& SonicTables::entry(std::string_view table, std::string_view key) const {
  static const SonicEntry nothing;
  const auto found = this->table(table).find(key);
  return found == this->table(table).end() ? nothing : found->second;
}

const SonicEntry* SonicTables::follow(const SonicEntry& from, std::string_view field,
                                      std::string_view table) const {
  const Value* const reference = from.find(field);
  if (reference == nullptr) return nullptr;
  const std::string_view name = sonic_name(reference->text);
  if (this->table(table).contains(name)) return &entry(table, name);
  // The switch makes these itself, from the port's speed and cable.
  if (name == "NULL" || name.starts_with("pg_lossless_")) return nullptr;
  std::vector<std::string> known;
  for (const auto& other : this->table(table)) known.push_back(other.first);
  refuse(*reference, fmt::format("{} has no '{}'", table, name),
         known.empty() ? "Add it, or give the file that has it too." : suggest(name, known));
}

std::string_view sonic_name(std::string_view reference) {
  if (!reference.starts_with('[')) return reference;
  reference = reference.substr(0, reference.find(']'));
  return reference.substr(reference.find_last_of("[|") + 1);
}

}  // namespace rocelab
