#include "scenario/qos.h"

namespace rocelab {
namespace {

constexpr uint32_t kCnpPriority = 6;
constexpr EcnCurve kCumulusEcn{150_KB, 1500_KB, 1};
constexpr Duration kHundredMetres = 505'051_ps;

Qos trusting_dscp() {
  Qos qos;
  for (uint32_t dscp = 0; dscp < kDscpValues; ++dscp) {
    qos.priority_of_dscp[dscp] = static_cast<uint8_t>(dscp / 8);
  }
  qos.configured_cable = kHundredMetres;
  return qos;
}

}  // namespace

EcnCurve Qos::ecn_at(Rate speed) const {
  EcnCurve curve;
  for (const EcnForSpeed& entry : ecn) {
    if (entry.speed.is_zero() || entry.speed == speed) curve = entry.curve;
  }
  return curve;
}

Qos factory_qos() {
  Qos qos;
  qos.classes[0].weight = 12;
  qos.ecn_classes = bit(0);
  qos.ecn = {{.speed = {}, .curve = kCumulusEcn}};
  qos.pool_shares = {1, 1};
  qos.configured_cable = kHundredMetres;
  return qos;
}

Qos roce_qos() {
  Qos qos = trusting_dscp();
  qos.priorities[kRocePriority] = {.traffic_class = kRocePriority, .group = 1};
  qos.priorities[kCnpPriority] = {.traffic_class = kCnpPriority, .group = 0};
  qos.classes[0] = {.weight = 50, .pool = 0};
  qos.classes[kRocePriority] = {.weight = 50, .pool = 1};
  qos.lossless_priorities = bit(kRocePriority);
  qos.ecn_classes = bit(0) | bit(kRocePriority);
  qos.ecn = {{.speed = {}, .curve = kCumulusEcn}};
  qos.pool_of_group[1] = 1;
  qos.pool_shares = {0.5, 0.5};
  return qos;
}

Qos ns3_qos() {
  Qos qos = trusting_dscp();
  for (uint8_t priority = 1; priority < kPriorities; ++priority) {
    qos.priorities[priority] = {.traffic_class = priority, .group = priority};
    qos.classes[priority] = {.weight = 1, .pool = 1};
    qos.pool_of_group[priority] = 1;
  }
  qos.lossless_priorities = qos.ecn_classes = without(0xff, bit(0));
  qos.ecn = {{.speed = {}, .curve = {400_KB, 1600_KB, 0.2}}};
  // That simulator does not account for class 0 at all, so it takes nothing from the others.
  qos.pool_shares = {1, 1};
  qos.lossless_alpha = 1.0 / 8;
  return qos;
}

}  // namespace rocelab
