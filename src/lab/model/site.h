// Where a shell can be, and the interfaces that it sees there.
#pragma once

#include <string>
#include <string_view>

#include "scenario/topology.h"

namespace rocelab {

// The card of the loopback topology. The model's two hosts are its namespaces.
constexpr std::string_view kLoopbackCard = "bf3";

struct Site {
  NodeId node = 0;
  bool is_whole_card = false;  // Then it is outside both namespaces, and `node` is the first.
};

struct Interface {
  std::string name;
  LinkEnd port;
};

}  // namespace rocelab
