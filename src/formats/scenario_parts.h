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
ControllerChoice read_controller(Value& host, const NicProfile& nic);
// Makes the folders that a host's section names absolute, since the resolved scenario lives
// elsewhere.
void pin_controller_paths(Value& host);
uint8_t slot_of(const Value& value);
std::vector<Setting> settings_of(Value& value);
std::vector<ControllerCommand> read_commands(Value& value, const Scenario& scenario,
                                             const NodeNames& names);
std::vector<Traffic> read_traffic(Value& value, const Scenario& scenario, const NodeNames& names,
                                  Inputs& inputs);
std::vector<Fault> read_faults(Value& value, const Topology& topology, const NodeNames& names);

}  // namespace rocelab
