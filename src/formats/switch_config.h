// A switch's configuration in either vendor's form, and several of them one on top of another.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/inputs.h"
#include "formats/nvue/config.h"
#include "scenario/qos.h"

namespace rocelab {

struct SwitchConfig {
  Position origin;
  std::vector<NvueEdit> nvue;
  std::optional<Value> sonic;

  // Empty if it gives none.
  std::string hostname() const;
};

using ConfigLayers = std::vector<std::shared_ptr<const SwitchConfig>>;

// `origin` is the text's first line.
std::shared_ptr<const SwitchConfig> read_switch_config(const std::string& text,
                                                       const Position& origin, Inputs& inputs);

struct ConfiguredSwitch {
  // A setting that only makes sense if the port exists.
  struct PortMention {
    std::string port;
    Position position;
    bool is_declared = false;
  };

  Qos qos;
  std::vector<PortMention> mentions;
};

// Applies each in turn to a switch fresh from the factory. SONiC replaces any NVUE below it.
ConfiguredSwitch configure_switch(const ConfigLayers& layers, Inputs& inputs);

}  // namespace rocelab
