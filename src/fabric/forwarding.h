// Takes the place of the routes, where more than cables decides which way a frame goes.
#pragma once

#include <optional>
#include <span>

#include "fabric/packet.h"

namespace rocelab {

class Forwarding {
 public:
  // What the switches so far have made of a frame's headers.
  struct Passage {
    uint8_t routers = 0;
    LinkEnd from;  // These two own its MAC addresses.
    LinkEnd to;
    std::optional<uint16_t> vlan{};  // Between switches.
  };

  virtual ~Forwarding() = default;

  // From Fabric::reroute(). Until then, switches remember what they were told.
  virtual void forget() = 0;
  // As Routes::next_hops().
  virtual std::span<const PortId> next_hops(NodeId at, const Packet& packet) = 0;
  virtual Passage passage(LinkEnd sender, const Packet& packet) = 0;
};

}  // namespace rocelab
