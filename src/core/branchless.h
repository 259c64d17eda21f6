// Choices that no processor could predict, in forms that the compiler does not turn into branches.
// They gain about 3%.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/units.h"

namespace rocelab {

// The same value, of which the compiler then knows nothing.
template <class Integer>
[[gnu::always_inline]] inline Integer opaque(Integer value) {
  asm("" : "+r"(value));
  return value;
}

[[gnu::always_inline]] inline Time earlier_of(Time a, Time b) {
  return Time(Duration::from_ps(opaque(std::min(a.since_zero().ps(), b.since_zero().ps()))));
}

[[gnu::always_inline]] inline Time later_of(Time a, Time b) {
  return Time(Duration::from_ps(opaque(std::max(a.since_zero().ps(), b.since_zero().ps()))));
}

}  // namespace rocelab
