#include "formats/capture/encode.h"

#include <algorithm>

namespace rocelab {
namespace {

// Wireshark guesses at what a payload holds, and finds no protocol in this.
constexpr uint8_t kFiller = 0xa5;

}  // namespace

void FrameEncoder::put(uint64_t value, uint32_t width) {
  while (width-- > 0) bytes_.push_back(static_cast<uint8_t>(value >> (8 * width)));
}

size_t FrameEncoder::begin_udp(const Envelope& envelope, size_t udp_payload) {
  constexpr size_t kIpHeader = 20;
  constexpr uint16_t kDontFragment = 0x4000;
  bytes_.clear();
  put(envelope.destination_mac, 6);
  put(envelope.source_mac, 6);
  if (envelope.vlan_tag) {
    put(roce::kVlan, 2);
    put(*envelope.vlan_tag, 2);
  }
  put(roce::kIpv4, 2);

  const size_t ip = bytes_.size();
  put(0x4500U | envelope.tos, 2);
  put(kIpHeader + roce::kUdpHeader + udp_payload, 2);
  put(envelope.ip_id, 2);
  put(kDontFragment, 2);
  put(envelope.ttl, 1);
  put(roce::kUdp, 1);
  put(0, 2);
  put(envelope.source, 4);
  put(envelope.destination, 4);
  uint32_t sum = 0;
  for (size_t i = ip; i < bytes_.size(); i += 2) sum += uint32_t{bytes_[i]} << 8U | bytes_[i + 1];
  while (sum > 0xffff) sum = (sum & 0xffffU) + (sum >> 16U);
  bytes_[ip + 10] = static_cast<uint8_t>(~sum >> 8U);
  bytes_[ip + 11] = static_cast<uint8_t>(~sum);

  put(envelope.source_port, 2);
  put(envelope.destination_port, 2);
  put(roce::kUdpHeader + udp_payload, 2);
  put(0, 2);
  return ip;
}

roce::ByteSpan FrameEncoder::padded() {
  constexpr size_t kShortestFrame = 60;
  bytes_.resize(std::max(bytes_.size(), kShortestFrame));
  return bytes_;
}

roce::ByteSpan FrameEncoder::roce_frame(const Envelope& envelope, const Bth& bth,
                                        std::initializer_list<uint32_t> extension, Bytes payload) {
  constexpr uint32_t kMigrated = 0x40;
  constexpr uint32_t kBecn = 0x40;
  const auto size = static_cast<size_t>(payload.count());
  const size_t pad = -size % 4;
  const size_t ip =
      begin_udp(envelope, roce::kBth + 4 * extension.size() + size + pad + roce::kIcrc);
  const size_t bth_offset = bytes_.size() - ip;
  const bool is_cnp = bth.opcode == roce::kCnp;
  put(bth.opcode, 1);
  put(pad << 4U | (is_cnp ? 0 : kMigrated), 1);
  put(0xffff, 2);
  put(is_cnp ? kBecn : 0, 1);
  put(bth.queue_pair, 3);
  put(bth.ack_request ? 0x80 : 0, 1);
  put(bth.psn, 3);
  for (const uint32_t word : extension) put(word, 4);
  bytes_.insert(bytes_.end(), size, kFiller);
  bytes_.insert(bytes_.end(), pad, 0);
  put(__builtin_bswap32(roce::icrc_of(std::span(bytes_).subspan(ip), bth_offset)), 4);
  return padded();
}

roce::ByteSpan FrameEncoder::udp_frame(const Envelope& envelope, Bytes payload) {
  const auto size = static_cast<size_t>(payload.count());
  begin_udp(envelope, size);
  bytes_.insert(bytes_.end(), size, kFiller);
  return padded();
}

roce::ByteSpan FrameEncoder::pause_frame(uint64_t source_mac, bool whole_link, uint8_t subjects,
                                         uint8_t stopped, uint16_t quanta) {
  bytes_.clear();
  put(0x0180c2000001, 6);
  put(source_mac, 6);
  put(roce::kMacControl, 2);
  put(whole_link ? roce::kLinkPause : roce::kPriorityPause, 2);
  if (!whole_link) put(subjects, 2);
  for (uint32_t priority = 0; priority < (whole_link ? 1U : 8U); ++priority) {
    put((stopped & 1U << priority) != 0 ? quanta : 0, 2);
  }
  return padded();
}

}  // namespace rocelab
