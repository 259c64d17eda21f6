// The small requests behind entering a node and restarting it.
#pragma once

#include "lab/session.h"

namespace rocelab {

// Of all its ports. A switch has none.
Words addresses_of(Lab& lab, NodeId id);

}  // namespace rocelab
