#include "evaluate/dimension.h"

#include <fmt/format.h>

#include "core/text.h"
#include "core/unit_text.h"

namespace rocelab {

std::pair<Dimension::Unit, double> Dimension::read_end(std::string_view text, const Position& at) {
  if (const std::optional<double> number = plain_number(text)) {
    const bool is_whole =
        text.find('.') == std::string_view::npos && std::floor(*number) == *number;
    return {is_whole ? Unit::kWhole : Unit::kReal, *number};
  }
  if (text.ends_with('%'))
    return {Unit::kPercent, parse_number(text.substr(0, text.size() - 1), at)};
  if (text.ends_with('B')) return {Unit::kBytes, parse_bytes(text, at).count()};
  const std::string lower = lower_case(text);
  if (lower.ends_with('s') && !lower.ends_with("bps") && !lower.ends_with("/s"))
    return {Unit::kPicoseconds, parse_duration(text, at).ps()};
  return {Unit::kBitsASecond, parse_rate(text, at).bps()};
}

Dimension::Dimension(const Varied& varied) : key_(varied.key) {
  const Position& at = varied.position;
  if (key_ == "seed") throw InputError(at, "the seed is no setting to tune", "Use --seeds.");
  if (varied.values.size() > 1) {
    choices_ = varied.values;
    return;
  }
  const std::string_view range = varied.values[0];
  const size_t dots = range.find("..");
  if (dots == std::string_view::npos || dots == 0 || dots + 2 == range.size()) {
    throw InputError(at, "this is not a range",
                     "Write LOW..HIGH, like 20KB..400KB, or list the choices. --set fixes a key.");
  }
  const auto [low_unit, low] = read_end(trim(range.substr(0, dots)), at);
  const auto [high_unit, high] = read_end(trim(range.substr(dots + 2)), at);
  unit_ = std::max(low_unit, high_unit);
  if (low_unit != high_unit && unit_ != Unit::kReal && low != 0) {
    throw InputError(at, "the ends of the range are in different units",
                     "Give both their unit, like 20KB..400KB.");
  }
  if (low >= high)
    throw InputError(at, "the range is empty", "Put its low end first, and below its high end.");
  low_ = low;
  high_ = high;
}

// Cards take whole microseconds and megabits, and switches whole percents.
double Dimension::finest_step() const {
  if (unit_ == Unit::kReal) return 0;
  const double whole = unit_ == Unit::kPicoseconds || unit_ == Unit::kBitsASecond ? 1e6 : 1;
  if (std::fmod(low_, whole) == 0 && std::fmod(high_, whole) == 0) return whole;
  return unit_ == Unit::kPercent ? 0 : 1;
}

std::string Dimension::value_at(double share) const {
  if (!choices_.empty()) {
    const auto index = static_cast<size_t>(share * static_cast<double>(choices_.size()));
    return choices_[std::min(index, choices_.size() - 1)];
  }
  const double exact = low_ > 0 && high_ >= 10 * low_ ? low_ * std::pow(high_ / low_, share)
                                                      : low_ + (high_ - low_) * share;
  const double span = high_ - low_;
  const double size = std::clamp(std::abs(exact), low_ > 0 ? 0 : span / 1000, span);
  const double step = std::max(finest_step(), std::pow(10, std::floor(std::log10(size)) - 2));
  const double value = share <= 0   ? low_
                       : share >= 1 ? high_
                                    : std::clamp(std::round(exact / step) * step, low_, high_);
  switch (unit_) {
    case Unit::kBytes:
      return value < 1e6 ? fmt::format("{:.12g}KB", value / 1e3)
                         : fmt::format("{:.12g}MB", value / 1e6);
    case Unit::kPicoseconds:
      return to_string(Duration::from_ps(std::llround(value)));
    case Unit::kBitsASecond:
      return to_string(Rate::from_bps(std::llround(value)));
    default:
      return fmt::format("{:.12g}{}", value, unit_ == Unit::kPercent ? "%" : "");
  }
}

}  // namespace rocelab
