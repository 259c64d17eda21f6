// Big-endian fields of a frame, and the Internet checksum. The caller has checked the length.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace rocelab {

template <size_t kWidth>
uint32_t number_at(std::span<const uint8_t> bytes, size_t offset) {
  uint32_t number = 0;
  for (size_t i = 0; i < kWidth; ++i) number = number << 8U | bytes[offset + i];
  return number;
}

inline uint64_t mac_at(std::span<const uint8_t> bytes, size_t offset) {
  return uint64_t{number_at<2>(bytes, offset)} << 32U | number_at<4>(bytes, offset + 2);
}

template <size_t kWidth>
void put_at(std::span<uint8_t> bytes, size_t offset, uint64_t number) {
  for (size_t i = kWidth; i-- > 0; number >>= 8U) bytes[offset + i] = static_cast<uint8_t>(number);
}

// Of an even number of bytes.
inline uint32_t sum_of(std::span<const uint8_t> bytes) {
  uint32_t sum = 0;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) sum += number_at<2>(bytes, at);
  return sum;
}

inline uint16_t checksum_of(uint32_t sum) {
  while (sum > 0xffff) sum = (sum & 0xffffU) + (sum >> 16U);
  return static_cast<uint16_t>(~sum);
}

}  // namespace rocelab
