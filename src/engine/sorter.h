// Puts a window's letters in order.
//
// Arrivals are spread fairly evenly over a window, so a counting sort by time leaves few out of
// place, and takes no branch that depends on them. It is 3 to 10 times as fast as std::sort.
#pragma once

#include <span>
#include <vector>

#include "engine/letter.h"

namespace rocelab {

class Sorter {
 public:
  struct Sorted {
    std::span<const Letter> due;
    std::span<const Letter> later;  // In no order.
  };

  // Valid until the next call.
  Sorted sort(std::span<const Letter> letters, Span span);

 private:
  // Into sorted_, from index 1. Returns how many are due.
  size_t scatter(std::span<const Letter> letters, Stamp start, Stamp length);

  std::vector<Letter> sorted_;
  std::vector<uint32_t> places_;
};

}  // namespace rocelab
