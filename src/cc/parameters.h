// The named, ranged parameters of a built-in algorithm.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "core/units.h"

namespace rocelab {

// A parameter as the user wrote it.
struct Setting {
  std::string name;
  std::string text;
  Position position;
};

// What a bare number means. A time or a rate may also be written with a unit of its own.
enum class ParameterUnit : uint8_t { kCount, kReal, kFlag, kMicroseconds, kMbps };

// A default that the algorithm works out from each flow's path.
constexpr std::nullopt_t kAuto = std::nullopt;

// Such as " Mb/s", or nothing.
std::string_view suffix_of(ParameterUnit unit);

struct Parameter {
  std::string_view name;
  ParameterUnit unit;
  std::optional<double> fallback;
  double least;
  double most;
};

class Parameters {
 public:
  // Throws an InputError for an unknown name, or a value out of range.
  Parameters(std::span<const Parameter> known, const std::vector<Setting>& settings);

  double real(std::string_view name) const { return find(name).value_or(0); }
  int64_t count(std::string_view name) const { return static_cast<int64_t>(real(name)); }
  bool flag(std::string_view name) const { return real(name) != 0; }
  Duration time(std::string_view name) const;
  Rate rate(std::string_view name) const;
  // Empty when it is left to the algorithm.
  std::optional<Duration> time_unless_auto(std::string_view name) const;
  std::optional<Rate> rate_unless_auto(std::string_view name) const;

  // Every parameter, defaults included, as text that reads back the same.
  std::vector<Setting> resolved() const;

 private:
  std::optional<double> find(std::string_view name) const;

  std::span<const Parameter> known_;
  std::vector<std::optional<double>> values_;
};

}  // namespace rocelab
