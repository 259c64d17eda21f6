// What a switch does with each class of traffic, whichever vendor's configuration it came from.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/units.h"

namespace rocelab {

// Of switch priorities, of traffic classes (egress queues) and of priority groups alike.
constexpr uint32_t kPriorities = 8;
constexpr uint32_t kPools = 2;
constexpr uint32_t kDscpValues = 64;

// Bit n stands for priority n, or for class n.
using PriorityMask = uint8_t;

constexpr PriorityMask bit(uint32_t n) { return static_cast<PriorityMask>(1U << n); }
constexpr PriorityMask without(PriorityMask set, PriorityMask removed) {
  return static_cast<PriorityMask>(set & ~removed);
}

// Marks nothing up to `min`, everything past `max`, and up to `probability` in between.
struct EcnCurve {
  Bytes min = Bytes::max();
  Bytes max = Bytes::max();
  double probability = 1;
};

struct EcnForSpeed {
  Rate speed;  // Zero for any.
  EcnCurve curve;
};

struct PrioritySettings {
  uint8_t traffic_class = 0;
  uint8_t group = 0;  // The ingress account. Priorities in one group pause together.
};

struct ClassSettings {
  int32_t weight = 0;  // For DWRR. Zero is strict priority, the highest class first.
  uint8_t pool = 0;
};

struct Qos {
  std::array<uint8_t, kDscpValues> priority_of_dscp{};
  std::array<PrioritySettings, kPriorities> priorities{};
  std::array<ClassSettings, kPriorities> classes{};
  PriorityMask lossless_priorities = 0;
  PriorityMask ecn_classes = 0;
  std::vector<EcnForSpeed> ecn;

  // An account may hold alpha times what is free in its pool.
  std::array<uint8_t, kPriorities> pool_of_group{};
  std::array<double, kPools> pool_shares{};
  double lossless_alpha = 1;
  double lossy_alpha = 8;
  double egress_alpha = 8;  // A class that carries a lossless priority has no egress limit.

  // What headroom is sized for, on a link whose length the switch is not told.
  Duration configured_cable;

  // The last curve that fits the speed; with none, a curve that never marks.
  EcnCurve ecn_at(Rate speed) const;
};

constexpr uint32_t kRocePriority = 3;

// Cumulus Linux out of the box. It trusts only VLAN tags, so all our frames share class 0.
Qos factory_qos();
// What `nv set qos roce` gives.
Qos roce_qos();
// The HPCC ns-3 simulator's: a lossless queue for each priority but 0, served in turn.
Qos ns3_qos();

}  // namespace rocelab
