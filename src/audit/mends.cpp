#include "audit/mends.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/text.h"
#include "scenario/tos.h"

namespace rocelab {
namespace {

std::string hset(std::string_view table, std::string_view key, std::string_view fields) {
  return fmt::format("sonic-db-cli CONFIG_DB hset {} {}",
                     shell_word(fmt::format("{}|{}", table, key)), fields);
}

// What SONiC calls its stock profile, where the port names none.
std::string_view or_stock(const std::string& name, std::string_view stock) {
  return name == ProfileNames().mapping ? stock : name;
}

}  // namespace

std::string PortMends::joined(Steps steps) const {
  steps.emplace_back(is_sonic() ? "sudo config save -y" : "nv config apply");
  return fmt::format("{}", fmt::join(steps, " && "));
}

std::string PortMends::nvue_pausing(std::string_view setting) const {
  return fmt::format("nv set qos {} {} {}", port_.pausing.whole_link ? "link-pause" : "pfc",
                     shell_word(port_.names.pausing), setting);
}

std::string PortMends::nvue_marking(uint32_t traffic_class, std::string_view setting) const {
  return fmt::format("nv set qos congestion-control {} traffic-class {} {}",
                     shell_word(port_.names.marking), traffic_class, setting);
}

PortMends::Steps PortMends::mapping_steps(uint32_t dscp, uint32_t priority) const {
  Steps steps;
  const std::string_view map = or_stock(port_.names.mapping, "AZURE");
  const std::string profile = shell_word(port_.names.mapping);
  if (!port_.trusts_dscp) {
    steps.push_back(is_sonic() ? hset("PORT_QOS_MAP", name_, "dscp_to_tc_map AZURE")
                               : fmt::format("nv set qos mapping {} trust both", profile));
  }
  if (port_.priority_of_dscp[dscp] != priority || (is_sonic() && !port_.trusts_dscp)) {
    steps.push_back(is_sonic() ? hset("DSCP_TO_TC_MAP", map, fmt::format("{} {}", dscp, priority))
                               : fmt::format("nv set qos mapping {} dscp {} switch-priority {}",
                                             profile, dscp, priority));
  }
  return steps;
}

PortMends::Steps PortMends::pfc_steps(uint32_t priority) const {
  const Pausing& pausing = port_.pausing;
  if (has_bit(pausing.lossless & pausing.obeyed, priority)) return {};
  if (is_sonic())
    return {
        fmt::format("sudo config interface pfc priority {} {} on", shell_word(name_), priority)};
  Steps steps;
  if (!has_bit(pausing.lossless | pausing.obeyed, priority))
    steps.push_back(nvue_pausing(fmt::format(
        "switch-priority {}", list_of(pausing.lossless | pausing.obeyed | bit(priority)))));
  if (pausing.lossless == 0) steps.push_back(nvue_pausing("tx enable"));
  if (pausing.obeyed == 0) steps.push_back(nvue_pausing("rx enable"));
  return steps;
}

std::string PortMends::make_lossless(uint32_t dscp, std::optional<uint32_t> wanted) const {
  const PriorityMask lossless = port_.pausing.lossless;
  const uint32_t own = port_.priority_of_dscp[dscp];
  const bool is_unset = lossless == 0 && port_.pausing.obeyed == 0 && !port_.pausing.is_its_own;
  if (!is_sonic() && is_unset && qos_.roce_mode != "lossless" &&
      wanted.value_or(kRocePriority) == kRocePriority && dscp / 8 == kRocePriority) {
    return joined({qos_.roce_mode.empty() ? "nv set qos roce && nv set qos roce mode lossless"
                                          : "nv set qos roce mode lossless"});
  }
  uint32_t priority =
      lossless == 0 ? kRocePriority : static_cast<uint32_t>(std::countr_zero(lossless));
  if (has_bit(lossless | port_.pausing.obeyed, own)) priority = own;
  Steps steps = mapping_steps(dscp, wanted.value_or(priority));
  std::ranges::copy(pfc_steps(wanted.value_or(priority)), std::back_inserter(steps));
  return joined(steps);
}

std::string PortMends::map_dscp(uint32_t dscp, uint32_t priority) const {
  if (!is_sonic() && qos_.roce_mode.empty() && priority == dscp / 8)
    return joined({"nv set qos roce mode lossy"});
  return joined(mapping_steps(dscp, priority));
}

std::string PortMends::give_cnps_a_queue(uint32_t dscp) const {
  Steps steps = mapping_steps(dscp, kCnpPriority);
  if (port_.class_of_priority[kCnpPriority] != kCnpPriority) {
    steps.push_back(
        is_sonic()
            ? hset("TC_TO_QUEUE_MAP", "AZURE", "6 6")
            : "nv set qos egress-queue-mapping default-global switch-priority 6 traffic-class 6");
  }
  if (!is_sonic() && port_.classes[kCnpPriority].weight != 0) {
    steps.push_back(fmt::format("nv set qos egress-scheduler {} traffic-class 6 mode strict",
                                shell_word(port_.names.scheduler)));
  }
  return joined(steps);
}

std::string PortMends::obey_pauses(uint32_t priority) const { return joined(pfc_steps(priority)); }

std::string PortMends::turn_ecn_on(uint32_t traffic_class) const {
  if (!is_sonic()) return joined({nvue_marking(traffic_class, "ecn enable")});
  const std::string_view profile = or_stock(port_.names.marking, "AZURE_LOSSLESS");
  return joined({hset("WRED_PROFILE", profile, "ecn ecn_all"),
                 hset("QUEUE", fmt::format("{}|{}", name_, traffic_class),
                      "wred_profile " + shell_word(profile))});
}

std::string PortMends::set_curve(uint32_t traffic_class, const EcnCurve& curve) const {
  if (is_sonic()) {
    return joined(
        {fmt::format("sudo ecnconfig -p {} -gmin {} -gmax {}", shell_word(port_.names.marking),
                     curve.min.count(), curve.max.count())});
  }
  return joined({nvue_marking(traffic_class, fmt::format("min-threshold {}", curve.min.count())),
                 nvue_marking(traffic_class, fmt::format("max-threshold {}", curve.max.count()))});
}

std::string PortMends::unlimit_queue(uint32_t traffic_class) const {
  if (!is_sonic())
    return joined({"nv unset qos advance-buffer-config default-global egress-lossless-buffer"});
  return joined({hset("BUFFER_QUEUE", fmt::format("{}|{}", name_, traffic_class),
                      "profile egress_lossless_profile")});
}

std::string PortMends::size_headroom(Duration cable, Bytes room) const {
  const int64_t metres = cable_metres(cable - cable_delay(0.01) + cable_delay(0.5));
  if (is_sonic())
    return joined(
        {fmt::format("sudo config interface cable-length {} {}m", shell_word(name_), metres)});
  return joined({nvue_pausing(port_.pausing.room ? fmt::format("port-buffer {}", room.count())
                                                 : fmt::format("cable-length {}", metres))});
}

std::string PortMends::set_mtu(Bytes mtu) const {
  return joined({fmt::format(fmt::runtime(is_sonic() ? "sudo config interface mtu {} {}"
                                                     : "nv set interface {} link mtu {}"),
                             shell_word(name_), mtu.count())});
}

std::string PortMends::start_watchdog() const {
  return joined(
      {fmt::format(fmt::runtime(is_sonic() ? "sudo pfcwd start --action drop {} 200"
                                           : "nv set interface {} qos pfc-watchdog state enable"),
                   shell_word(name_))});
}

std::optional<uint8_t> lossless_tos(const PortQos& port) {
  const auto is_lossless = [&](uint32_t dscp) {
    return port.trusts_dscp && has_bit(port.pausing.lossless, port.priority_of_dscp[dscp]);
  };
  if (is_lossless(dscp_of(kRoceTos))) return kRoceTos;
  for (uint32_t dscp = 0; dscp < kDscpValues; ++dscp) {
    if (is_lossless(dscp)) return with_dscp(kEct0, dscp);
  }
  return std::nullopt;
}

std::string set_tos_command(uint8_t tos) {
  return fmt::format("sudo cma_roce_tos -d mlx5_0 -t {}", tos);
}

}  // namespace rocelab
