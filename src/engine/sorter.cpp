#include "engine/sorter.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace rocelab {
namespace {

// Senders in step put many letters in one bucket, where insertion would take quadratic time.
constexpr ptrdiff_t kFarthestInsertion = 32;

}  // namespace

inline size_t Sorter::scatter(std::span<const Letter> letters, Stamp start, Stamp length) {
  const auto bucket_bits = static_cast<int>(std::bit_width(letters.size()));
  const int shift = std::max(static_cast<int>(std::bit_width(length - 1)) - bucket_bits, 0);
  const Stamp late = ((length - 1) >> shift) + 1;
  // So that the window ends just where a bucket does.
  const Stamp origin = start + length - (late << shift);
  const auto bucket_of = [&](const Letter& letter) {
    return std::min((letter.stamp - origin) >> shift, late);
  };
  uint32_t* const places = places_.data();
  std::fill_n(places, late + 1, 0);
  for (const Letter& letter : letters) ++places[bucket_of(letter)];
  uint32_t place = 1;
#pragma GCC unroll 4
  for (size_t bucket = 0; bucket < late; ++bucket) place += std::exchange(places[bucket], place);
  places[late] = place;
  Letter* const sorted = sorted_.data();
  for (const Letter& letter : letters) sorted[places[bucket_of(letter)]++] = letter;
  return place - 1;
}

Sorter::Sorted Sorter::sort(std::span<const Letter> letters, Span span) {
  if (sorted_.size() <= letters.size()) {
    sorted_.resize(2 * letters.size() + 1);
    places_.resize(2 * sorted_.size() + 1);
  }
  const Stamp start = stamp_of(span.start);
  Letter* const first = sorted_.data() + 1;
  Letter* const end = first + scatter(letters, start, stamp_of(span.end) - start);
  const auto offset_of = [start](const Letter& letter) { return letter.stamp - start; };
  first[-1].stamp = start;
  Stamp highest = 0;
  for (Letter* next = first; next < end; ++next) {
    if (offset_of(*next) >= highest) [[likely]] {
      highest = offset_of(*next);
      continue;
    }
    const Letter moved = *next;
    Letter* hole = next;
    for (; offset_of(hole[-1]) > offset_of(moved); --hole) *hole = hole[-1];
    *hole = moved;
    if (next - hole > kFarthestInsertion) [[unlikely]] {
      std::ranges::sort(first, end, {}, offset_of);
      break;
    }
  }
  return {{first, end}, {end, first + letters.size()}};
}

}  // namespace rocelab
