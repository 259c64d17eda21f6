// The numbers of RoCEv2's wire format (InfiniBand Architecture, volume 1, and its annex A17).
#pragma once

#include <cstdint>
#include <span>

namespace rocelab::roce {

using ByteSpan = std::span<const uint8_t>;

constexpr uint16_t kIpv4 = 0x0800;
constexpr uint16_t kArp = 0x0806;
constexpr uint16_t kIpv6 = 0x86dd;
constexpr uint16_t kVlan = 0x8100;
constexpr uint16_t kMacControl = 0x8808;
constexpr uint16_t kRoceV1 = 0x8915;
constexpr uint16_t kLinkPause = 0x0001;
constexpr uint16_t kPriorityPause = 0x0101;
constexpr uint8_t kIcmp = 1;
constexpr uint8_t kUdp = 17;

constexpr size_t kEthernetHeader = 14;
constexpr size_t kShortestFrame = 60;
constexpr size_t kIpv4Header = 20;
constexpr size_t kIpv6Header = 40;
constexpr size_t kUdpHeader = 8;
constexpr size_t kBth = 12;
constexpr size_t kIcrc = 4;
constexpr uint32_t kPsnMask = 0xffffff;

// Of reliable connections. The top three bits choose another transport.
enum Opcode : uint8_t {
  kSendFirst = 0x00,
  kSendMiddle = 0x01,
  kSendLast = 0x02,
  kSendOnly = 0x04,
  kSendOnlyImmediate = 0x05,
  kWriteFirst = 0x06,
  kWriteMiddle = 0x07,
  kWriteLast = 0x08,
  kWriteOnly = 0x0a,
  kReadRequest = 0x0c,
  kReadResponseFirst = 0x0d,
  kReadResponseMiddle = 0x0e,
  kReadResponseLast = 0x0f,
  kReadResponseOnly = 0x10,
  kAcknowledge = 0x11,
  kAtomicAcknowledge = 0x12,
  kDatagramSend = 0x64,
  kCnp = 0x81,
};

constexpr uint8_t kAckSyndrome = 0x1f;
constexpr uint8_t kSequenceNak = 0x60;

// `packet` runs from the IP header, or RoCE v1's GRH, up to the ICRC. The BTH is at `bth_offset`.
// On the wire, the least significant byte comes first.
uint32_t icrc_of(ByteSpan packet, size_t bth_offset);

}  // namespace rocelab::roce
