// The keys of an ns-3 config file, with that simulator's defaults.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/inputs.h"
#include "formats/value.h"

namespace rocelab {

class Ns3Keys {
 public:
  Ns3Keys(const TextFile& file, Inputs& inputs);

  // Takes the keys that it has, over those given before.
  void read(const TextFile& file, Inputs& inputs);

  static bool is_key(std::string_view word);

  bool has(const std::string& key) const { return !all(key).empty(); }
  // The words after a key, without the count that begins a map.
  const std::vector<Value>& all(const std::string& key) const { return values_.at(key); }
  // The first of them. Throws an InputError if the key is missing and has no default.
  const Value& operator[](const std::string& key) const;

 private:
  Position start_;
  std::map<std::string, std::vector<Value>> values_;
};

}  // namespace rocelab
