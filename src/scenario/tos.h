// The IP header's ToS byte: a DSCP above two ECN bits.
#pragma once

#include <cstdint>

namespace rocelab {

constexpr uint8_t kEcnBits = 3;  // Both set is CE.
constexpr uint8_t kEct0 = 2;
constexpr uint8_t kRoceTos = 106;  // By NVIDIA's convention.
constexpr uint32_t kCnpDscp = 48;  // Likewise.

constexpr uint32_t dscp_of(uint8_t tos) { return tos >> 2U; }
constexpr bool is_ect(uint8_t tos) { return (tos & kEcnBits) != 0; }
constexpr bool is_ce(uint8_t tos) { return (tos & kEcnBits) == kEcnBits; }
constexpr uint8_t with_dscp(uint8_t tos, uint32_t dscp) {
  return static_cast<uint8_t>(dscp << 2U | (tos & kEcnBits));
}
constexpr uint8_t with_ecn(uint8_t tos, uint8_t ecn) {
  return static_cast<uint8_t>((tos & ~kEcnBits) | ecn);
}

}  // namespace rocelab
