// The bytes that a modelled packet would have on a real wire.
#pragma once

#include <unordered_map>
#include <vector>

#include "fabric/fabric.h"
#include "formats/capture/encode.h"

namespace rocelab {

// For one direction of one link.
class WireView {
 public:
  // All must outlive it.
  struct Model {
    const Scenario& scenario;
    std::span<const FlowSpec> flows;
    const Routes& routes;
    const Fabric& fabric;
  };

  WireView(const Model& model, LinkEnd sender) : model_(model), sender_(sender) {}

  // They last until the next call.
  roce::ByteSpan bytes_of(const Packet& packet);

 private:
  Envelope envelope_of(const Packet& packet);
  roce::ByteSpan data_of(const Packet& packet, const MessageRun& messages);
  uint8_t ttl_of(const Packet& packet);

  Model model_;
  LinkEnd sender_;
  FrameEncoder encoder_;
  std::unordered_map<FlowId, uint8_t> ttls_;
};

}  // namespace rocelab
