// The `switches` section, and the `nodes` that depart from it or from `hosts`.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/text.h"
#include "core/unit_text.h"
#include "formats/nvue.h"
#include "formats/overrides.h"
#include "formats/scenario_parts.h"
#include "formats/section.h"

namespace rocelab {
namespace {

constexpr Bytes kLargestBuffer = 1'000'000_MB;

std::vector<std::string> switch_keys() { return {"asic", "asic_params", "config", "ecn", "pfc"}; }

NvueText read_config(Value& value, Inputs& inputs) {
  if (value.kind == Value::Kind::kMap) {
    Section section(value, {"file"});
    TextFile file = inputs.read(section.need("file", "switch.conf"));
    if (trim(file.text).empty()) {
      inputs.remark({file.path, 1}, "This config is empty, so it turns nothing on, not even RoCE.");
    }
    return {std::move(file.text), {file.path, 1}};
  }
  NvueText text{text_of(value), value.position};
  // A block of lines begins below its key.
  if (text.first_line.line > 0 && value.text.find('\n') != std::string::npos)
    ++text.first_line.line;
  return text;
}

EcnForSpeed read_curve(Value& value) {
  Section section(value, {"speed", "min", "max", "probability"});
  EcnForSpeed entry;
  if (const Value* const speed = section.find("speed"))
    entry.speed = rate_of(*speed, 1_Mbps, Rate::max());
  entry.curve.min = bytes_of(section.need("min", "150KB"), {}, kLargestBuffer);
  entry.curve.max = bytes_of(section.need("max", "1500KB"), entry.curve.min, kLargestBuffer);
  entry.curve.probability = fraction_of(section.get("probability", "100%"));
  return entry;
}

void read_ecn(Value& value, Qos& qos) {
  if (value.kind == Value::Kind::kText) {
    if (!flag_of(value)) qos.ecn_classes = 0;
    return;
  }
  qos.ecn.clear();
  if (value.kind == Value::Kind::kMap) {
    qos.ecn.push_back(read_curve(value));
  } else {
    for (Value& item : value.items) qos.ecn.push_back(read_curve(item));
  }
}

AsicProfile read_asic(Value& value, Section& section) {
  const auto profiles = asic_profiles();
  AsicProfile asic =
      profiles[choice_of(section.get("asic", std::string(profiles[0].name)), names_of(profiles))];
  Section parameters(value["asic_params"], {"latency", "buffer", "cell", "telemetry_scale"});
  parameters.update("latency", asic.latency, {}, 1_ms);
  parameters.update("buffer", asic.buffer, 16_KiB, kLargestBuffer);
  parameters.update("cell", asic.cell, 1_B, 4096_B);
  parameters.update("telemetry_scale", asic.telemetry_scale, 1, 1024);
  return asic;
}

SwitchSettings read_switch(Value& value, const std::vector<NvueText>& configs) {
  Section section(value, switch_keys());
  SwitchSettings settings{read_asic(value, section),
                          configs.empty() ? ns3_qos() : read_nvue(configs), value.position};
  if (Value* const ecn = section.find("ecn")) read_ecn(*ecn, settings.qos);
  if (const Value* const pfc = section.find("pfc")) {
    PriorityMask& lossless = settings.qos.lossless_priorities;
    lossless = flag_of(*pfc) ? lossless | bit(kRocePriority) : 0;
  }
  return settings;
}

// Thresholds by speed must cover every port, or one would silently never mark.
void check_ecn_speeds(const Scenario& scenario, NodeId id, const Position& at) {
  const NodeSpec& node = scenario.topology.node(id);
  for (PortId port = 0; port < node.links.size(); ++port) {
    const Rate speed = scenario.topology.cable_at({id, port}).speed;
    if (scenario.switch_at(id).qos.ecn_at(speed).min != Bytes::max()) continue;
    throw InputError(at,
                     fmt::format("no ECN thresholds are given for {}, the speed of {}",
                                 to_string(speed), scenario.topology.place_name({id, port})),
                     "Add thresholds for that speed.");
  }
}

class DeviceReader {
 public:
  DeviceReader(Value& root, Inputs& inputs, Scenario& scenario)
      : switches_(root["switches"]), hosts_(root["hosts"]), inputs_(inputs), scenario_(scenario) {
    Section section(switches_, switch_keys());
    const std::string_view usual = read_asic(switches_, section).default_config;
    if (!usual.empty()) section.get("config", std::string(usual));
    if (Value* const config = section.find("config"))
      common_config_ = {read_config(*config, inputs)};
    scenario.switch_settings.push_back(read_switch(switches_, common_config_));
    scenario.host_settings.push_back(read_host(hosts_));
    known_[{true, {}}] = known_[{false, {}}] = 0;
  }

  void read_nodes(Value& nodes, const NodeNames& names) {
    const Topology& topology = scenario_.topology;
    std::vector<Entries> entries(topology.nodes().size());
    for (Value& entry : entries_of(nodes)) {
      for (const NodeId id : names.nodes(entry.key, entry.position)) entries[id].push_back(&entry);
    }
    for (NodeId id = 0; id < entries.size(); ++id) {
      const bool is_switch = topology.node(id).is_switch;
      const auto [known, is_new] = known_.try_emplace({is_switch, entries[id]});
      if (is_new) known->second = is_switch ? add_switch(entries[id]) : add_host(entries[id]);
      scenario_.settings_of_node.push_back(known->second);
      const Value* const ecn = switches_.find("ecn");
      if (is_switch) check_ecn_speeds(scenario_, id, (ecn != nullptr ? *ecn : switches_).position);
    }
  }

 private:
  using Entries = std::vector<Value*>;

  static Value merged(Value section, const Entries& entries, const std::vector<std::string>& keys) {
    for (Value* const entry : entries) {
      const Section checked(*entry, keys);
      // Choices first, since a new one drops the parameters of the old.
      for (const bool parameters : {false, true}) {
        for (const Value& setting : entry->items) {
          if ((setting.key.ends_with("params") || setting.key == "pcc") == parameters)
            override_setting(section, setting);
        }
      }
    }
    return section;
  }

  uint32_t add_host(const Entries& entries) {
    for (Value* const entry : entries) pin_controller_paths(*entry);
    Value section = merged(hosts_, entries, host_keys());
    scenario_.host_settings.push_back(read_host(section));
    return static_cast<uint32_t>(scenario_.host_settings.size() - 1);
  }

  uint32_t add_switch(const Entries& entries) {
    std::vector<NvueText> configs = common_config_;
    for (Value* const entry : entries) {
      Value* const config = entry->find("config");
      if (config == nullptr) continue;
      if (!configs_.contains(entry)) configs_.emplace(entry, read_config(*config, inputs_));
      configs.push_back(configs_.at(entry));
    }
    Value section = merged(switches_, entries, switch_keys());
    scenario_.switch_settings.push_back(read_switch(section, configs));
    return static_cast<uint32_t>(scenario_.switch_settings.size() - 1);
  }

  Value& switches_;
  Value& hosts_;
  Inputs& inputs_;
  Scenario& scenario_;
  std::vector<NvueText> common_config_;
  std::map<const Value*, NvueText> configs_;
  std::map<std::pair<bool, Entries>, uint32_t> known_;
};

}  // namespace

void read_devices(Value& root, const NodeNames& names, Inputs& inputs, Scenario& scenario) {
  DeviceReader reader(root, inputs, scenario);
  reader.read_nodes(root["nodes"], names);
}

}  // namespace rocelab
