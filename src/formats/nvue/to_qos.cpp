#include "formats/nvue/to_qos.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/unit_text.h"
#include "formats/nvue/buffers.h"
#include "formats/nvue/interfaces.h"
#include "formats/nvue/modes.h"
#include "formats/nvue/values.h"

namespace rocelab {
namespace {

constexpr std::string_view kGlobal = "default-global";

void read_mapping(const NvueConfig& mapping, PortQos& port) {
  const std::string_view trust = mapping["trust"].value();
  port.trusts_dscp = trust == "l3" || trust == "both";
  port.trusts_pcp = trust == "l2" || trust == "both";
  port.default_priority =
      static_cast<uint8_t>(nvue::number(mapping["port-default-sp"]).value_or(0));
  nvue::update_map(port.priority_of_dscp, mapping["dscp"], "switch-priority");
  nvue::update_map(port.priority_of_pcp, mapping["pcp"], "switch-priority");
}

void read_pausing(const NvueConfig& profile, PriorityMask priorities, Pausing& pausing) {
  pausing.lossless = nvue::is_on(profile["tx"], true) ? priorities : 0;
  pausing.obeyed = nvue::is_on(profile["rx"], true) ? priorities : 0;
  pausing.cable =
      cable_delay(static_cast<double>(nvue::number(profile["cable-length"]).value_or(10)));
  pausing.small_packets = nvue::share(profile["small-packet-probability"], 1);
  pausing.xoff = nvue::bytes(profile["xoff-threshold"]);
  pausing.xon = nvue::bytes(profile["xon-threshold"]);
  pausing.room = nvue::bytes(profile["port-buffer"]);
  if (pausing.xoff && pausing.xon > pausing.xoff) {
    throw InputError(
        profile["xon-threshold"].position(),
        fmt::format("xon-threshold is above the xoff-threshold of {}", pausing.xoff->count()),
        "Make it the same or less: it is the level at which the pause ends.");
  }
}

Marking read_marking(const NvueConfig& settings) {
  const Marking marking{.ecn = nvue::is_on(settings["ecn"]),
                        .red = nvue::is_on(settings["red"]),
                        .curve = {nvue::bytes(settings["min-threshold"]).value_or(150_KB),
                                  nvue::bytes(settings["max-threshold"]).value_or(1500_KB),
                                  nvue::share(settings["probability"], 1)},
                        .relative = settings["mode"].value() == "relative",
                        .min_share = nvue::share(settings["min-threshold-percent"], 0),
                        .max_share = nvue::share(settings["max-threshold-percent"], 1)};
  if (marking.curve.min > marking.curve.max) {
    throw InputError(settings.position(),
                     fmt::format("min-threshold {} is above max-threshold {}",
                                 marking.curve.min.count(), marking.curve.max.count()),
                     "Set both, with the smaller as min-threshold.");
  }
  if (marking.min_share > marking.max_share) {
    throw InputError(settings.position(), "min-threshold-percent is above max-threshold-percent",
                     "Swap them.");
  }
  return marking;
}

int32_t weight_of(const NvueConfig& settings) {
  if (settings["mode"].value() == "strict") return 0;
  return static_cast<int32_t>(nvue::number(settings["bw-percent"]).value_or(0));
}

void check_weights(const NvueConfig& scheduler) {
  std::vector<int32_t> weights;
  int32_t total = 0;
  for (const auto& entry : scheduler["traffic-class"].children()) {
    if (weight_of(entry.second) > 0) total += weights.emplace_back(weight_of(entry.second));
  }
  if (total <= 100) return;
  throw InputError(
      scheduler.position(),
      fmt::format("the DWRR weights add up to {}% ({})", total, fmt::join(weights, " + ")),
      "Lower some bw-percent. Those that the RoCE mode sets count too.");
}

class QosReader {
 public:
  QosReader(const NvueConfig& config, Inputs& inputs)
      : config_(config), qos_(effective_qos(config)), inputs_(inputs), buffers_(qos_, result_) {}

  Qos read() && {
    result_.roce_mode = roce_mode_of(config_);
    result_.adaptive_routing = nvue::is_on(config_["router"]["adaptive-routing"]["state"]);
    check_whole();
    result_.profiles[0] = read_port({});
    // Most ports are bound alike.
    std::vector<std::pair<NvueConfig, PortQos>> known{{{}, result_.profiles[0]}};
    for (const auto& [name, port] : nvue_ports(config_)) {
      auto alike = std::ranges::find(known, port.qos, &std::pair<NvueConfig, PortQos>::first);
      if (alike == known.end()) alike = known.emplace(alike, port.qos, read_port(port.qos));
      result_.assign(name, with_link(alike->second, port.link));
    }
    return std::move(result_);
  }

 private:
  void check_whole() {
    const NvueConfig& written = config_["qos"];
    for (const auto& entry : written["egress-scheduler"].children()) check_weights(entry.second);
    if (!result_.roce_mode.empty()) check_weights(qos_["egress-scheduler"][kGlobal]);
    if (result_.roce_mode == "lossy-multi-tc") {
      inputs_.remark(written["roce"]["mode"].position(),
                     "This mode turns packet trimming on, which is not modelled: such frames are "
                     "dropped whole.");
    }
    if (result_.roce_mode.starts_with("lossy") && written["pfc"][kGlobal].has("switch-priority")) {
      inputs_.remark(written["roce"]["mode"].position(),
                     "The mode is lossy, but 'qos pfc default-global' keeps PFC on. A real switch "
                     "may refuse the two together.");
    }
  }

  // The port's profile of this kind. What that leaves out is as in default-global.
  NvueConfig profile(const NvueConfig& bindings, std::string_view kind,
                     std::string* name = nullptr) {
    NvueConfig settings = qos_[kind][kGlobal];
    const NvueConfig& binding = bindings[kind]["profile"];
    if (binding.value().empty() || binding.value() == kGlobal) return settings;
    if (!qos_[kind].has(binding.value())) {
      inputs_.remark(binding.position(),
                     fmt::format("There is no {} profile '{}', so its ports use default-global.",
                                 kind, binding.value()));
    }
    settings.overlay(qos_[kind][binding.value()]);
    if (name != nullptr) *name = binding.value();
    return settings;
  }

  PortQos read_port(const NvueConfig& bindings) {
    PortQos port;
    read_mapping(profile(bindings, "mapping", &port.names.mapping), port);
    nvue::update_map(port.class_of_priority,
                     qos_["egress-queue-mapping"][kGlobal]["switch-priority"], "traffic-class");
    const NvueConfig remark = profile(bindings, "remark");
    port.rewrites_dscp = remark["rewrite"].value() == "l3" || remark["rewrite"].value() == "both";
    nvue::update_map(port.dscp_of_priority, remark["switch-priority"], "dscp");
    read_flow_control(bindings, port);
    read_classes(bindings, port);
    buffers_.assign_quotas(port);
    return port;
  }

  void read_flow_control(const NvueConfig& bindings, PortQos& port) {
    const bool has_own_pfc = bindings["pfc"].has("profile");
    const bool has_own_pause = bindings["link-pause"].has("profile");
    if (has_own_pfc && has_own_pause) {
      throw InputError(bindings["link-pause"].position(), "this port has both PFC and link pause",
                       "Unset one of the two profiles.");
    }
    port.pausing.is_its_own = has_own_pfc || has_own_pause;
    const NvueConfig pfc = profile(bindings, "pfc", &port.names.pausing);
    const PriorityMask priorities = nvue::members(pfc["switch-priority"]);
    port.pausing.whole_link = has_own_pause || (priorities == 0 && qos_["link-pause"].has(kGlobal));
    if (port.pausing.whole_link) {
      read_pausing(profile(bindings, "link-pause", &port.names.pausing), kEveryPriority,
                   port.pausing);
    } else {
      read_pausing(pfc, priorities, port.pausing);
    }

    if (!nvue::is_on(bindings["pfc-watchdog"]["state"])) return;
    const NvueConfig& watchdog = qos_["pfc-watchdog"];
    port.watchdog.priorities = port.pausing.obeyed;
    port.watchdog.poll = 1_ms * nvue::number(watchdog["polling-interval"]).value_or(100);
    port.watchdog.polls_to_act = nvue::number(watchdog["robustness"]).value_or(3);
  }

  void read_classes(const NvueConfig& bindings, PortQos& port) {
    const NvueConfig marking = profile(bindings, "congestion-control", &port.names.marking);
    const NvueConfig scheduler = profile(bindings, "egress-scheduler", &port.names.scheduler);
    const NvueConfig shaper = profile(bindings, "egress-shaper");
    port.max_rate = nvue::kbps(shaper["port-max-rate"]);
    for (uint32_t index = 0; index < kPriorities; ++index) {
      const std::string id = std::to_string(index);
      ClassSettings& settings = port.classes[index];
      settings.marking = read_marking(marking["traffic-class"][id]);
      settings.weight = weight_of(scheduler["traffic-class"][id]);
      const NvueConfig& rates = shaper["traffic-class"][id];
      settings.min_rate = nvue::kbps(rates["min-rate"]);
      settings.max_rate = nvue::kbps(rates["max-rate"]);
      if (rates.has("max-rate") && settings.min_rate > settings.max_rate) {
        throw InputError(rates.position(), "min-rate is above max-rate",
                         "Swap them. Both are in kb/s.");
      }
    }
  }

  static PortQos with_link(PortQos port, const NvueConfig& link) {
    port.up = link["state"].value() != "down";
    port.mtu = nvue::bytes(link["mtu"]).value_or(port.mtu);
    const std::string_view speed = link["speed"].value();
    if (!speed.empty() && speed != "auto") port.speed = parse_rate(speed, link.position());
    return port;
  }

  const NvueConfig& config_;
  NvueConfig qos_;
  Inputs& inputs_;
  Qos result_;
  NvueBuffers buffers_;
};

}  // namespace

Qos nvue_qos(const NvueConfig& config, Inputs& inputs) { return QosReader(config, inputs).read(); }

}  // namespace rocelab
