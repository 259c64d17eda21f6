// Values as people write them ("100 Gb/s", "2MB", "0.1%"), and back.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/error.h"
#include "core/units.h"

namespace rocelab {

// Each throws an InputError at `at` if the text is not a non-negative value of its kind.
Duration parse_duration(std::string_view text, const Position& at);
Bytes parse_bytes(std::string_view text, const Position& at);
Rate parse_rate(std::string_view text, const Position& at);
// The time that a signal takes to cross a cable of this length.
Duration parse_cable(std::string_view text, const Position& at);
// "30%" or "0.3".
double parse_fraction(std::string_view text, const Position& at);
double parse_number(std::string_view text, const Position& at);
int64_t parse_integer(std::string_view text, const Position& at);
bool parse_bool(std::string_view text, const Position& at);

// The value of text that is a number and nothing else.
std::optional<double> plain_number(std::string_view text);
// The same, in decimal, or in hexadecimal after "0x".
std::optional<int64_t> whole_number(std::string_view text);

// Text that parses back to exactly the same value.
std::string to_string(Duration duration);
std::string to_string(Bytes bytes);
std::string to_string(Rate rate);

// Three significant digits, for people.
std::string rounded(Duration duration);
std::string rounded(Bytes bytes);
std::string rounded(Rate rate);

}  // namespace rocelab
