// A 64-bit fingerprint of some bytes, as hexadecimal text. It is not cryptographic.
#pragma once

#include <string>
#include <string_view>

namespace rocelab {

std::string digest_of(std::string_view bytes);

}  // namespace rocelab
