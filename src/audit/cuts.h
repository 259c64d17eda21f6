// Finds hosts that the cabling joins, but that ports set down or lasting faults keep apart. Planes
// that were never joined are a design, and no fault.
#pragma once

#include <optional>
#include <vector>

#include "audit/demands.h"

namespace rocelab {

struct Cut {
  NodeId from = 0;
  NodeId to = 0;
  LinkEnd port;  // Of the first dead link, on the path that has fewest.
};

std::optional<Cut> find_cut(const Scenario& scenario, const std::vector<Demand>& demands);

}  // namespace rocelab
