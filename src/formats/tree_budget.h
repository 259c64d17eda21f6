// Bounds a tree of Values as it is read. YAML's aliases can make a short file expand without end.
#pragma once

#include "formats/value.h"

namespace rocelab {

class TreeBudget {
 public:
  static constexpr int64_t kMostValues = 2'000'000;

  // Throws an InputError once it is spent.
  void charge(const Value& value, size_t depth) {
    constexpr size_t kMostText = 128 << 20;
    constexpr size_t kDeepest = 32;
    text_ += value.key.size() + value.text.size();
    if (++values_ > kMostValues || text_ > kMostText || depth > kDeepest) refuse(value.position);
  }

  [[noreturn]] static void refuse(const Position& position) {
    throw InputError(position, "the file is too large or too deeply nested",
                     "The limits are 2,000,000 values, 32 deep. Remove aliases that repeat each "
                     "other; put long flow lists in a trace.");
  }

 private:
  int64_t values_ = 0;
  size_t text_ = 0;
};

}  // namespace rocelab
