// What a capture's counts mean.
#pragma once

#include <string>
#include <vector>

#include "audit/capture_tally.h"
#include "core/finding_list.h"
#include "scenario/qos.h"

namespace rocelab {

// A switch that the captured traffic is taken to cross.
struct Judge {
  std::string name;
  const Qos* qos = nullptr;
};

void check_capture(const CaptureTally& tally, const std::vector<Judge>& judges,
                   FindingList& findings);

// "10.0.0.2 to 10.0.0.1, QP 0x11".
std::string name_of(const QueuePairTally& queue_pair);
std::string mac_text(uint64_t mac);

}  // namespace rocelab
