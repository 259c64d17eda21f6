// Puts a turn's letters, or other events, in order.
//
// They are spread fairly evenly over the turn, so a counting sort by time leaves few out of place,
// and takes no branch that depends on them. It is 3 to 10 times as fast as std::sort.
#pragma once

#include <span>
#include <vector>

#include "engine/letter.h"

namespace rocelab {

class KeySorter {
 public:
  // Whether this processor has AVX-512.
  static bool has_vectors();
  explicit KeySorter(bool uses_vectors = has_vectors()) : uses_vectors_(uses_vectors) {}

  // The keys are below `limit`. The result is valid until the next call, and the largest possible
  // key follows it.
  std::span<const uint64_t> sort(std::span<const uint64_t> keys, uint64_t limit);

 private:
  void scatter(std::span<const uint64_t> keys, uint64_t limit, uint64_t* sorted);

  bool uses_vectors_;
  std::vector<uint64_t> sorted_;
  std::vector<uint32_t> places_;
};

class Sorter {
 public:
  struct Sorted {
    std::span<const Letter> due;
    std::span<const Letter> later;  // In no order.
  };

  // Valid until the next call.
  Sorted sort(std::span<const Letter> letters, Span span);

 private:
  KeySorter by_key_;
  std::vector<uint64_t> keys_;
  std::vector<Letter> sorted_;
};

}  // namespace rocelab
