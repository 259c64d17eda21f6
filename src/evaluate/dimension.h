// One key of a search, as a map from the unit interval to values that a person would type.
#pragma once

#include <string>
#include <vector>

#include "evaluate/grid.h"

namespace rocelab {

class Dimension {
 public:
  // LOW..HIGH, or a list to choose from. Throws an InputError if it is neither, or is empty.
  explicit Dimension(const Varied& varied);

  const std::string& key() const { return key_; }
  // A wide range is searched by ratio, and values are rounded to about three digits.
  std::string value_at(double share) const;
  // Its two ends, or all its choices.
  std::vector<std::string> extremes() const {
    return choices_.empty() ? std::vector{value_at(0), value_at(1)} : choices_;
  }

 private:
  enum class Unit : uint8_t { kWhole, kReal, kPercent, kBytes, kPicoseconds, kBitsASecond };

  static std::pair<Unit, double> read_end(std::string_view text, const Position& at);
  double finest_step() const;

  std::string key_;
  std::vector<std::string> choices_;
  Unit unit_ = Unit::kWhole;
  double low_ = 0;
  double high_ = 0;
};

}  // namespace rocelab
