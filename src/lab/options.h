// A command's flags, read as getopt_long() reads the real tool's.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/unit_text.h"
#include "lab/session.h"

namespace rocelab {

struct Flag {
  enum class Takes : uint8_t { kNothing, kValue };

  char letter;       // Or 0.
  const char* name;  // Every flag is known by this.
  Takes takes;
  const char* help = nullptr;  // Null for a real flag that is not modelled.
};

constexpr Flag::Takes kBare = Flag::Takes::kNothing;
constexpr Flag::Takes kValued = Flag::Takes::kValue;

class Options {
 public:
  // Throws a ToolError with `status` for a flag that is unknown, or not modelled.
  Options(std::string tool, const Words& arguments, std::span<const Flag> flags, int status = 1);

  bool has(std::string_view name) const { return find(name) != nullptr; }
  // The last that was given, or null.
  const std::string* find(std::string_view name) const;
  std::string text(std::string_view name, const std::string& otherwise = {}) const;
  // These throw a ToolError for what is no number, or is out of range.
  std::optional<int64_t> integer(std::string_view name, int64_t least, int64_t most) const;
  std::optional<double> number(std::string_view name, double least, double most) const;
  std::optional<Duration> seconds(std::string_view name) const;

  const std::vector<std::pair<const Flag*, std::string>>& given() const { return given_; }
  const Words& operands() const { return operands_; }
  // A line for each flag that is modelled.
  std::string help() const;
  [[noreturn]] void refuse(std::string_view why) const;

 private:
  std::string tool_;
  std::span<const Flag> flags_;
  int status_;
  std::vector<std::pair<const Flag*, std::string>> given_;
  Words operands_;
};

// As `ip` and `rdma` take words: by any beginning.
inline bool abbreviates(std::string_view typed, std::string_view word) {
  return !typed.empty() && word.starts_with(typed);
}

}  // namespace rocelab
