// What a card calls a flow: one context and one rate, for one queue pair or for all that go to one
// destination. Each of them is then paced at the whole rate.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "cc/controller.h"
#include "doca/sdk.h"

namespace rocelab {

// Occurrences of one type that wait to become a single event.
struct PendingEvent {
  int64_t count = 0;
  Time first;
  Time last;
  uint32_t first_serial = 0;
  uint32_t last_serial = 0;
  Time handler_free;

  void add(uint32_t serial, Time now) {
    if (count++ == 0) {
      first = now;
      first_serial = serial;
    }
    last = now;
    last_serial = serial;
  }
};

struct PccContext {
  PendingEvent tx;
  Bytes tx_bytes;
  uint32_t fraction = DOCA_PCC_DEV_MAX_RATE;
  uint32_t window = 0;
  uint32_t tag = 0;
  uint8_t slot = 0;
  bool probe_waiting = false;  // Asked for, and not yet given to a queue pair.
  bool logged = false;
  doca_pcc_dev_algo_ctxt_t bytes{};

  PendingEvent cnp;
  PendingEvent ack;
  PendingEvent nack;
  Duration ack_rtt;
  CustomHeader custom_header;
  std::unique_ptr<FlowController> internal;  // Once the program has asked for the card's DCQCN.
  uint32_t internal_fraction = 0;
};

}  // namespace rocelab
