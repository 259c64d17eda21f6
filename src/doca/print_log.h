// What a program prints. It is bounded, since a printf on every event is a common first step.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cc/controller.h"
#include "core/text.h"
#include "core/units.h"

namespace rocelab {

struct TraceRecord {
  int format;
  std::array<uint64_t, 5> arguments;
};

struct PrintedLine {
  uint32_t nic;
  uint32_t flow;
  Time time;
  std::string text;
  bool begins_print;
  std::optional<TraceRecord> trace{};  // In place of the text.
};

class PrintLog {
 public:
  // Counts the line as dropped if there is not. NICs do not run in order of time, so a full log
  // still takes what is no later than all that it has. Then merge() can keep the very first lines,
  // whatever order the NICs ran in.
  bool has_room(Time now) {
    const bool has = prints_ < kMostPrints || now <= latest_;
    dropped_ += has ? 0 : 1;
    return has;
  }

  void add(const ControllerFault::Place& place, const TraceRecord& trace) {
    latest_ = std::max(latest_, place.time);
    ++prints_;
    lines_.push_back({place.nic, place.flow, place.time, {}, true, trace});
  }

  void add(const ControllerFault::Place& place, std::string_view text) {
    latest_ = std::max(latest_, place.time);
    ++prints_;
    bool is_first = true;
    for (const std::string_view line : split(text, "\n"))
      lines_.push_back(
          {place.nic, place.flow, place.time, std::string(line), std::exchange(is_first, false)});
    if (is_first) --prints_;
  }

  // In order of time and NIC, with the rehearsal's first.
  void merge(const PrintLog& other) {
    lines_.insert(lines_.end(), other.lines_.begin(), other.lines_.end());
    dropped_ += other.dropped_;
    std::ranges::stable_sort(
        lines_, {}, [](const PrintedLine& line) { return std::pair(line.time, line.nic + 1); });
    int64_t prints = 0;
    std::erase_if(lines_, [&](const PrintedLine& line) {
      return (prints += line.begins_print ? 1 : 0) > kMostPrints;
    });
    dropped_ += std::max<int64_t>(prints - kMostPrints, 0);
  }

  const std::vector<PrintedLine>& lines() const { return lines_; }
  int64_t dropped() const { return dropped_; }

 private:
  static constexpr int64_t kMostPrints = 100'000;

  std::vector<PrintedLine> lines_;
  int64_t prints_ = 0;
  Time latest_;
  int64_t dropped_ = 0;
};

}  // namespace rocelab
