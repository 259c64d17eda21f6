// The choice among equal paths. Real switches' hashes are not public, so every profile uses the
// HPCC ns-3 simulator's, and its users get the paths that they had.
#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "scenario/topology.h"
#include "scenario/workload.h"

namespace rocelab {

// Node n is 11.(n / 256).(n % 256).1.
constexpr uint32_t address_of(NodeId node) { return 0x0b000001 + (node << 8U); }

// The header fields that are hashed, for one direction of a flow.
struct FlowKey {
  uint32_t source_address = 0;
  uint32_t destination_address = 0;
  uint32_t ports = 0;

  static constexpr FlowKey of(const FlowSpec& flow, bool reply, uint32_t entropy = 0) {
    const uint32_t ports = (flow.source_port ^ entropy) | uint32_t{flow.destination_port} << 16U;
    const uint32_t from = address_of(flow.source);
    const uint32_t to = address_of(flow.destination);
    return reply ? FlowKey{to, from, std::rotl(ports, 16)} : FlowKey{from, to, ports};
  }
};

// A switch seeds the hash with its node id; a host with several ports uses this.
constexpr uint32_t kHostHashSeed = 0x8badf00d;

// Austin Appleby's MurmurHash3 (x86, 32 bits) of the key's three words. A flow's addresses never
// change, so the part that takes in those can be kept.
class AddressHash {
 public:
  constexpr AddressHash() = default;
  constexpr AddressHash(const FlowKey& key, uint32_t seed)
      : state_(absorb(absorb(seed, key.source_address), key.destination_address)) {}

  constexpr uint32_t with_ports(uint32_t ports) const {
    uint32_t hash = absorb(state_, ports) ^ static_cast<uint32_t>(sizeof(FlowKey));
    hash = (hash ^ (hash >> 16U)) * 0x85ebca6b;
    hash = (hash ^ (hash >> 13U)) * 0xc2b2ae35;
    return hash ^ (hash >> 16U);
  }

 private:
  static constexpr uint32_t absorb(uint32_t hash, uint32_t word) {
    return std::rotl(hash ^ (std::rotl(word * 0xcc9e2d51, 15) * 0x1b873593), 13) * 5 + 0xe6546b64;
  }

  uint32_t state_ = 0;
};

constexpr uint32_t ecmp_hash(const FlowKey& key, uint32_t seed) {
  return AddressHash(key, seed).with_ports(key.ports);
}

// The one of some equally good ports, of which there must be at least one, that the key hashes to.
constexpr PortId choose_port(std::span<const PortId> ports, const FlowKey& key, uint32_t seed) {
  return ports[ports.size() == 1 ? 0 : ecmp_hash(key, seed) % static_cast<uint32_t>(ports.size())];
}

}  // namespace rocelab
