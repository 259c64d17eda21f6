// A way into each parser that we wrote. Any bytes must either be read, or be refused with an
// InputError: a crash, a hang or another exception is a fault.
#pragma once

#include <span>
#include <string>

namespace rocelab {

struct FuzzTarget {
  std::string_view name;  // Also of its folder in cases/.
  void (*read)(const std::string& bytes);

  // Returns whether they were accepted.
  bool feed(const std::string& bytes) const;
};

std::span<const FuzzTarget> fuzz_targets();

void fuzz_lab_protocol(const std::string& bytes);

}  // namespace rocelab
