// All that one send or collective puts on the network and on NVLink.
#pragma once

#include <cstdint>
#include <vector>

#include "scenario/workload.h"

namespace rocelab {

struct TransferLoad {
  // A flow may have several, for messages of different sizes.
  struct Messages {
    FlowId flow;  // From its job's first.
    Bytes size;
    int64_t count;
  };
  // What a server counts as sent.
  struct Payload {
    uint32_t server;
    Bytes network;
    Bytes nvlink;
  };
  struct OnNvlink {
    uint32_t rank;
    Bytes size;
  };

  std::vector<Messages> messages{};  // A send's last are the signals that let it go.
  std::vector<Payload> payloads{};
  std::vector<OnNvlink> nvlinks{};
};

}  // namespace rocelab
