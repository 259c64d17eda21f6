// SONiC's config_db: tables of keys, each with fields.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "formats/nvue/config.h"
#include "formats/value.h"

namespace rocelab {

struct SonicEntry {
  std::map<std::string, Value, std::less<>> fields;

  // Null if it is missing or empty.
  const Value* find(std::string_view field) const;
  std::string_view text(std::string_view field) const;
  std::optional<int64_t> number(std::string_view field, int64_t least, int64_t most) const;
};

class SonicTables {
 public:
  using Table = std::map<std::string, SonicEntry, NaturalOrder>;

  static bool is_config_db(const Value& document);

  // A later file wins, field by field. A key such as "Ethernet0,Ethernet4|3-4" becomes four.
  void add(const Value& document);

  // Both are empty if there is nothing there.
  const Table& table(std::string_view name) const;
  const SonicEntry& entry(std::string_view table, std::string_view key) const;
  // What `field` names in `table`: "AZURE" or, in old files, "[TABLE|AZURE]". Null if the field is
  // missing. Throws an InputError if what it names is.
  const SonicEntry* follow(const SonicEntry& from, std::string_view field,
                           std::string_view table) const;

 private:
  std::map<std::string, Table, std::less<>> tables_;
};

// Without the table and brackets of an old reference.
std::string_view sonic_name(std::string_view reference);

}  // namespace rocelab
