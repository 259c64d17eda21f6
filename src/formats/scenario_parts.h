// The readers of a scenario's sections, one file each.
#pragma once

#include <vector>

#include "formats/inputs.h"
#include "formats/node_names.h"
#include "formats/value.h"
#include "scenario/scenario.h"

namespace rocelab {

Topology read_topology(Value& value, Inputs& inputs);
// Reads `hosts`, `switches` and `nodes`.
void read_devices(Value& root, const NodeNames& names, Inputs& inputs, Scenario& scenario);
std::vector<std::string> host_keys();
HostSettings read_host(Value& value);
std::vector<Traffic> read_traffic(Value& value, const Scenario& scenario, const NodeNames& names,
                                  Inputs& inputs);
std::vector<Fault> read_faults(Value& value, const Topology& topology, const NodeNames& names);

}  // namespace rocelab
