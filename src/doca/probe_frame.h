// The bytes of a probe, made only when a notification-point program is there to read them.
//
// CCMAD is a MAD on QP 1. Past its common header the layout is not public, but for the timestamp.
// IFA2 is laid out as NVIDIA's sample parses it. Of IFA1 only the probe marker is public, so after
// the marker it is the same.
#pragma once

#include <array>
#include <cstdint>

#include "cc/controller.h"

namespace rocelab {

struct ProbeFrame {
  ProbeFrame(const ProbeRequest& request, const Telemetry& probe);

  alignas(8) std::array<uint8_t, 512> bytes{};
  uint32_t size = 0;
  uint32_t payload_offset = 0;

 private:
  // Big-endian.
  void put(uint64_t value, uint32_t width);
  void put_headers(const ProbeRequest& request, uint32_t l4_size);
  void put_record(const HopRecord& hop, const HopDetail& detail, uint32_t ttl);
};

}  // namespace rocelab
