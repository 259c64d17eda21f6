// The gate's checks, for a CI server to show.
#pragma once

#include "evaluate/gate_checks.h"

namespace rocelab {

std::string junit_xml(const std::vector<GateCheck>& checks,
                      const std::vector<std::pair<std::string, std::string>>& properties);

}  // namespace rocelab
