// The topology and flow files of the HPCC ns-3 simulator. Nodes keep their numbers as names.
#pragma once

#include "formats/inputs.h"
#include "scenario/topology.h"
#include "scenario/workload.h"

namespace rocelab {

// `loss` is for the links whose own is zero.
Topology read_ns3_topology(const TextFile& file, double loss, Inputs& inputs);
Trace read_ns3_flows(const TextFile& file, const Topology& topology, Inputs& inputs);

}  // namespace rocelab
