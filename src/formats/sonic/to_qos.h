// What a SONiC configuration makes a switch do. Its "TC" is our priority, and its "queue" our
// class.
#pragma once

#include "formats/inputs.h"
#include "formats/sonic/tables.h"
#include "scenario/qos.h"

namespace rocelab {

// A port that the tables do not name gets the settings that most of their ports with QoS have.
Qos sonic_qos(const SonicTables& tables, Inputs& inputs);

}  // namespace rocelab
