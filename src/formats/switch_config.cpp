#include "formats/switch_config.h"

#include <algorithm>

#include "formats/json.h"
#include "formats/nvue/interfaces.h"
#include "formats/nvue/text.h"
#include "formats/nvue/to_qos.h"
#include "formats/section.h"
#include "formats/sonic/to_qos.h"

namespace rocelab {

std::string SwitchConfig::hostname() const {
  if (sonic) return (*sonic).at("DEVICE_METADATA").at("localhost").at("hostname").text;
  std::string name;
  for (const NvueEdit& edit : nvue) {
    const NvueWords& words = edit.words;
    if (words.size() == 3 && words[0] == "system" && words[1] == "hostname") name = words[2];
  }
  return name;
}

std::shared_ptr<const SwitchConfig> read_switch_config(const std::string& text,
                                                       const Position& origin, Inputs& inputs) {
  auto config = std::make_shared<SwitchConfig>();
  config->origin = origin;
  if (!looks_like_json(text)) {
    config->nvue = read_nvue_text(text, origin, inputs);
    return config;
  }
  Value document = parse_json(text, origin);
  if (SonicTables::is_config_db(document)) {
    config->sonic = std::move(document);
  } else if (is_nvue_tree(document)) {
    config->nvue = read_nvue_tree(document, inputs);
  } else {
    refuse(document, "this JSON is neither SONiC's config_db nor an NVUE configuration",
           "The one has tables such as PORT or PORT_QOS_MAP, and the other 'set' or 'qos'.");
  }
  return config;
}

ConfiguredSwitch configure_switch(const ConfigLayers& layers, Inputs& inputs) {
  NvueConfig nvue;
  std::optional<SonicTables> sonic;
  for (const auto& layer : layers) {
    if (layer->sonic) {
      (sonic ? *sonic : sonic.emplace()).add(*layer->sonic);
    } else if (sonic && !layer->nvue.empty()) {
      throw InputError(layer->origin, "these NVUE settings are for a switch that runs SONiC",
                       "Give it SONiC's tables instead: a second file is merged into the first.");
    }
    for (const NvueEdit& edit : layer->nvue) nvue.apply(edit);
  }
  if (sonic) return {sonic_qos(*sonic, inputs), {}};

  ConfiguredSwitch configured{nvue_qos(nvue, inputs), {}};
  for (const auto& entry : nvue_ports(nvue)) {
    const NvuePort& port = entry.second;
    const auto mention = [&](const NvueConfig& setting) {
      if (setting.children().empty()) return;
      configured.mentions.push_back({entry.first, setting.position(), port.is_declared});
    };
    for (const auto& kind : port.qos.children()) mention(kind.second);
    for (const char* const key : {"mtu", "speed"}) mention(port.link[key]);
  }
  return configured;
}

}  // namespace rocelab
