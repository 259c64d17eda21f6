// A scenario as a tree of text, where every value knows where it was written. YAML files, ns-3
// configs and --set flags all become this, so one reader checks them and blames the right place.
#pragma once

#include <cstdint>
#include <list>
#include <string>
#include <string_view>

#include "core/error.h"

namespace rocelab {

struct Value {
  enum class Kind : uint8_t { kEmpty, kText, kList, kMap };

  static Value of(std::string text, Position position) {
    return {Kind::kText, {}, std::move(text), {}, std::move(position)};
  }

  static Value map(Position position) { return {Kind::kMap, {}, {}, {}, std::move(position)}; }

  // An empty value if this is not a map, or has no such key.
  const Value& at(std::string_view name) const;
  // Null if this is not a map, or has no such key.
  Value* find(std::string_view name);
  // Makes this a map if it is empty, and adds the key if it is missing.
  Value& operator[](std::string_view name);
  Value& set(std::string_view name, Value value);
  Value& append(Value value);
  void erase(std::string_view name);

  Kind kind = Kind::kEmpty;
  std::string key;  // Its name in its parent, or that of the list that it is in.
  std::string text;
  std::list<Value> items;  // A list keeps references valid while defaults are filled in.
  Position position;
};

}  // namespace rocelab
