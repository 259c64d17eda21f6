#include "core/digest.h"

#include <fmt/format.h>
#include <xxhash.h>

namespace rocelab {

std::string digest_of(std::string_view bytes) {
  return fmt::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size()));
}

}  // namespace rocelab
