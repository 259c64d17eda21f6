#include "scenario/address.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <charconv>

namespace rocelab {

std::optional<HostAddress> parse_address(std::string_view text) {
  const size_t slash = text.find('/');
  in_addr parsed{};
  if (inet_pton(AF_INET, std::string(text.substr(0, slash)).c_str(), &parsed) != 1)
    return std::nullopt;
  HostAddress address{ntohl(parsed.s_addr)};
  if (slash == std::string_view::npos) return address;
  const auto [end, error] = std::from_chars(text.begin() + slash + 1, text.end(), address.prefix);
  if (error != std::errc() || end != text.end() || address.prefix > 32) return std::nullopt;
  return address;
}

std::string dotted(uint32_t address) {
  return fmt::format("{}.{}.{}.{}", address >> 24U, address >> 16U & 0xffU, address >> 8U & 0xffU,
                     address & 0xffU);
}

std::string to_string(HostAddress address) {
  return fmt::format("{}/{}", dotted(address.host), address.prefix);
}

}  // namespace rocelab
