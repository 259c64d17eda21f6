// A hint that some memory will soon be used.
#pragma once

#include <cstddef>

namespace rocelab {

// GCC takes a function that only prefetches to have no effect, and drops the calls to it. The empty
// statement prevents that.
[[gnu::always_inline]] inline void fetch_soon(const void* start, size_t bytes = 1) {
  asm volatile("");
  for (size_t offset = 0; offset < bytes; offset += 64)
    __builtin_prefetch(static_cast<const char*>(start) + offset);
}

}  // namespace rocelab
