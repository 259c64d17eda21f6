#include "formats/capture/roce.h"

#include <libdeflate.h>

#include <algorithm>
#include <array>

namespace rocelab::roce {

// What a switch may change on the way counts as all ones.
uint32_t icrc_of(ByteSpan packet, size_t bth_offset) {
  constexpr size_t kAbsentLrh = 8;
  constexpr size_t kLongestIpHeader = 60;
  constexpr size_t kGrh = 40;
  std::array<uint8_t, kAbsentLrh + kLongestIpHeader + kUdpHeader + kBth> masked{};
  std::fill_n(masked.begin(), kAbsentLrh, 0xff);
  uint8_t* const header = &masked[kAbsentLrh];
  const size_t headers = bth_offset + kBth;
  std::copy_n(packet.begin(), headers, header);
  const bool is_ipv4 = header[0] >> 4U == 4;
  if (is_ipv4) {
    header[1] = header[8] = header[10] = header[11] = 0xff;
  } else {
    header[0] |= 0x0fU;
    header[1] = header[2] = header[3] = header[7] = 0xff;
  }
  if (is_ipv4 || bth_offset > kGrh) header[bth_offset - 2] = header[bth_offset - 1] = 0xff;
  header[bth_offset + 4] = 0xff;
  // With zlib's CRC, the audit of a capture takes a fifth longer.
  const uint32_t start = libdeflate_crc32(0, masked.data(), kAbsentLrh + headers);
  return libdeflate_crc32(start, packet.data() + headers, packet.size() - headers);
}

}  // namespace rocelab::roce
