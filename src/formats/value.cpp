#include "formats/value.h"

#include <algorithm>

namespace rocelab {

const Value& Value::at(std::string_view name) const {
  static const Value nothing;
  const auto found = std::ranges::find(items, name, &Value::key);
  return kind != Kind::kMap || found == items.end() ? nothing : *found;
}

Value* Value::find(std::string_view name) {
  if (kind != Kind::kMap) return nullptr;
  const auto found = std::ranges::find(items, name, &Value::key);
  return found == items.end() ? nullptr : &*found;
}

Value& Value::operator[](std::string_view name) {
  if (Value* const found = find(name)) return *found;
  kind = Kind::kMap;
  return items.emplace_back(Value{Kind::kEmpty, std::string(name), {}, {}, position});
}

Value& Value::set(std::string_view name, Value value) {
  value.key = name;
  return (*this)[name] = std::move(value);
}

Value& Value::append(Value value) {
  kind = Kind::kList;
  value.key = key;
  return items.emplace_back(std::move(value));
}

void Value::erase(std::string_view name) {
  items.remove_if([&](const Value& item) { return item.key == name; });
}

}  // namespace rocelab
