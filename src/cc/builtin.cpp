#include "cc/builtin.h"

#include <algorithm>
#include <array>

namespace rocelab {

std::span<const Builtin> builtins() {
  static const std::array kAll{no_control(), dcqcn(), dcqcn_ns3(), dcqcn_paper(),
                               dctcp(),      hpcc(),  swift(),     timely()};
  return kAll;
}

const Builtin* find_builtin(std::string_view name) {
  const auto all = builtins();
  const auto found = std::ranges::find(all, name, &Builtin::name);
  return found == all.end() ? nullptr : &*found;
}

}  // namespace rocelab
