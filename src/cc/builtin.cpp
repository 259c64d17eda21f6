#include "cc/builtin.h"

#include <algorithm>
#include <vector>

namespace rocelab {

std::span<const Builtin> builtins() {
  static const std::vector<Builtin> all = [] {
    std::vector<Builtin> made;
    for (BuiltinMaker* const make : {ROCELAB_BUILTINS}) made.push_back(make());
    return made;
  }();
  return all;
}

const Builtin* find_builtin(std::string_view name) {
  const auto all = builtins();
  const auto found = std::ranges::find(all, name, &Builtin::name);
  return found == all.end() ? nullptr : &*found;
}

}  // namespace rocelab
