// What a program prints. It is bounded, since a printf on every event is a common first step.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"
#include "core/units.h"

namespace rocelab {

struct PrintedLine {
  uint32_t nic;
  Time time;
  std::string text;
};

class PrintLog {
 public:
  // Counts the line as dropped if there is not.
  bool has_room() {
    dropped_ += lines_.size() < kMostLines ? 0 : 1;
    return dropped_ == 0;
  }

  void add(uint32_t nic, Time time, std::string_view text) {
    for (const std::string_view line : split(text, "\n"))
      lines_.push_back({nic, time, std::string(line)});
  }

  const std::vector<PrintedLine>& lines() const { return lines_; }
  int64_t dropped() const { return dropped_; }

 private:
  static constexpr size_t kMostLines = 100'000;

  std::vector<PrintedLine> lines_;
  int64_t dropped_ = 0;
};

}  // namespace rocelab
