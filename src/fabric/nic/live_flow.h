// A flow that an application opens in a running fabric, with settings of its own.
#pragma once

#include <optional>

#include "fabric/nic/reader.h"
#include "fabric/nic/transport.h"

namespace rocelab {

// Its calls come from inside a window, on the host where the thing happened.
class Application {
 public:
  // The flow, which starts at this host, may go on to so many messages in all.
  struct Post {
    FlowId flow;
    int64_t messages;
  };

  virtual ~Application() = default;

  // So many more, at the end that asked for them.
  virtual void on_completed(FlowId /*flow*/, int64_t /*more*/, Time /*now*/) {}
  // So many in all, at the other end of a WRITE or a SEND.
  virtual std::optional<Post> on_received(FlowId /*flow*/, int64_t /*messages*/, Time /*now*/) {
    return std::nullopt;
  }
  virtual void on_echo(const Packet& /*reply*/, Time /*now*/) {}
};

struct LiveEnd {
  PortId port = 0;
  uint32_t address = 0;
  uint32_t queue_pair = 0;
  uint8_t tos = 0;                 // As it is on the wire.
  std::optional<uint16_t> vlan{};  // At its switch, if that is not the host's usual one.
};

// A flow's source is where its data comes from, so a READ is asked for by its destination.
struct LiveFlow {
  QueuePairSettings settings;
  LiveEnd source;
  LiveEnd destination;
  uint32_t first_psn = 0;
  Application* application = nullptr;
  int64_t posted = 0;       // At the start, if the flow has chunks.
  bool is_bridged = false;  // Its real frames find their way by MAC, whatever their addresses.

  // The fabric's.
  std::optional<Transport> transport{};
  std::optional<MessageRun> messages{};
  std::optional<Reader> reader{};
  int64_t received = 0;
  int64_t completed = 0;
  Bytes carried{};  // Real payload, without what was sent again.

  Verb verb() const { return settings.verb; }
};

}  // namespace rocelab
