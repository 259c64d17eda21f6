#include "formats/nvue/interfaces.h"

namespace rocelab {

std::map<std::string, NvuePort, NaturalOrder> nvue_ports(const NvueConfig& config) {
  const NvueConfig& interfaces = config["interface"];
  const auto is_split = [&](std::string_view name) {
    const NvueConfig& breakout = interfaces[name]["link"]["breakout"];
    return !breakout.children().empty() && !breakout.has("1x");
  };
  std::map<std::string, NvuePort, NaturalOrder> ports;
  for (const auto& [name, settings] : interfaces.children()) {
    const bool is_port = name.starts_with("swp") && name.find('.') == std::string::npos;
    if (!is_port || is_split(name)) continue;
    const std::string parent = name.substr(0, name.find('s', 1));
    ports[name] = {settings["qos"], settings["link"],
                   settings.has("type") || settings["link"].has("state") || is_split(parent)};
  }
  for (const auto& [name, bond] : interfaces.children()) {
    for (const auto& member : bond["bond"]["member"].children()) {
      NvuePort& port = ports[member.first];
      const NvueConfig own_link = port.link;
      port.qos.overlay(bond["qos"]);
      port.link.overlay(bond["link"]);
      if (own_link["state"].value() == "down") port.link = own_link;
      port.is_declared = true;
    }
  }
  return ports;
}

}  // namespace rocelab
