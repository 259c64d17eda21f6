#include "engine/sorter.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <bit>
#include <utility>

#include "core/branchless.h"

namespace rocelab {
namespace {

// Senders in step put many keys in one bucket, where insertion would take quadratic time.
constexpr ptrdiff_t kFarthestInsertion = 32;
constexpr size_t kKeysAVector = 8;
// Zeros come before the keys, and the largest possible ones after them.
constexpr size_t kKeyMargin = 2 * kKeysAVector;

// Puts `key` at the hole or before it. It returns false if that was far, and so it is time to give
// up.
bool insert_key(uint64_t key, uint64_t* hole) {
  const uint64_t* const from = hole;
  for (; hole[-1] > key; --hole) *hole = hole[-1];
  *hole = key;
  return from - hole <= kFarthestInsertion;
}

// Given both std::min and std::max, GCC makes a branch.
void put_in_order(uint64_t& low, uint64_t& high) {
  const uint64_t both = low ^ high;
  low = opaque(std::min(low, high));
  high = both ^ low;
}

// The two highest so far are in registers, so a key moves back past them with no branch.
bool tidy_keys(uint64_t* first, const uint64_t* end) {
  uint64_t highest = 0;
  uint64_t second = 0;
  for (uint64_t* next = first; next < end + 2; ++next) {
    uint64_t key = *next;
    put_in_order(key, highest);
    put_in_order(key, second);
    next[-2] = key;
    if (next[-3] > key && !insert_key(key, next - 2)) [[unlikely]]
      return false;
  }
  return true;
}

#ifdef __x86_64__
using KeyVector [[gnu::vector_size(8 * kKeysAVector), gnu::aligned(8), gnu::may_alias]] = uint64_t;

// A step of a sorting network, which orders each key and the one at its index XOR kPartner.
template <int kPartner>
[[gnu::always_inline]] inline void order_pairs(KeyVector& keys) {
  constexpr auto kPick = [](int index) { return index + ((index ^ kPartner) < index ? 8 : 0); };
  const KeyVector others =
      __builtin_shufflevector(keys, keys, 0 ^ kPartner, 1 ^ kPartner, 2 ^ kPartner, 3 ^ kPartner,
                              4 ^ kPartner, 5 ^ kPartner, 6 ^ kPartner, 7 ^ kPartner);
  keys = __builtin_shufflevector(keys < others ? keys : others, keys > others ? keys : others,
                                 kPick(0), kPick(1), kPick(2), kPick(3), kPick(4), kPick(5),
                                 kPick(6), kPick(7));
}

template <int... kPartners>
[[gnu::always_inline]] inline void run_network(KeyVector& keys) {
  (order_pairs<kPartners>(keys), ...);
}

// Batcher's network sorts each eight, and then merges the halves that meet. That puts any bucket of
// up to five in order, and runs gain 3%.
[[gnu::target("avx512f")]] bool tidy_keys_in_vectors(uint64_t* first, const uint64_t* end) {
  KeyVector before{};
  KeyVector done{};
  for (uint64_t* place = first - kKeysAVector / 2; place < end; place += kKeysAVector) {
    KeyVector next = *reinterpret_cast<const KeyVector*>(place + kKeysAVector / 2);
    run_network<1, 3, 1, 7, 2, 1>(next);
    KeyVector keys = __builtin_shufflevector(before, next, 4, 5, 6, 7, 8, 9, 10, 11);
    before = next;
    run_network<7, 2, 1>(keys);
    *reinterpret_cast<KeyVector*>(place) = keys;
    const KeyVector earlier = __builtin_shufflevector(done, keys, 7, 8, 9, 10, 11, 12, 13, 14);
    if (_mm512_cmplt_epu64_mask(__m512i(keys), __m512i(earlier)) != 0) [[unlikely]] {
      for (uint64_t* key = place; key < place + kKeysAVector; ++key)
        if (!insert_key(*key, key)) return false;
      keys = *reinterpret_cast<const KeyVector*>(place);
    }
    done = keys;
  }
  return true;
}
#else
bool tidy_keys_in_vectors(uint64_t* first, const uint64_t* end) { return tidy_keys(first, end); }
#endif

}  // namespace

bool KeySorter::has_vectors() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512f");
#else
  return false;
#endif
}

inline void KeySorter::scatter(std::span<const uint64_t> keys, uint64_t limit, uint64_t* sorted) {
  const int bucket_bits = static_cast<int>(std::bit_width(keys.size() | 2)) - int{uses_vectors_};
  const int shift = std::max(static_cast<int>(std::bit_width(limit - 1)) - bucket_bits, 0);
  const size_t buckets = ((limit - 1) >> shift) + 1;
  uint32_t* const places = places_.data();
  std::fill_n(places, buckets, 0);
#pragma GCC unroll 4
  for (const uint64_t key : keys) ++places[key >> shift];
  uint32_t place = 0;
#pragma GCC unroll 4
  for (size_t bucket = 0; bucket < buckets; ++bucket) place += std::exchange(places[bucket], place);
#pragma GCC unroll 4
  for (const uint64_t key : keys) sorted[places[key >> shift]++] = key;
}

std::span<const uint64_t> KeySorter::sort(std::span<const uint64_t> keys, uint64_t limit) {
  if (sorted_.size() < keys.size() + 2 * kKeyMargin) {
    sorted_.resize(2 * (keys.size() + kKeyMargin));
    places_.resize(2 * sorted_.size());
  }
  uint64_t* const first = sorted_.data() + kKeyMargin;
  uint64_t* const end = first + keys.size();
  std::fill_n(end, kKeyMargin, ~uint64_t{0});
  scatter(keys, limit, first);
  if (!(uses_vectors_ ? tidy_keys_in_vectors(first, end) : tidy_keys(first, end))) [[unlikely]] {
    std::ranges::copy(keys, first);
    std::sort(first, end);
  }
  return {first, end};
}

// A key is a stamp above its letter's index. Sorting those moves a quarter of the bytes.
Sorter::Sorted Sorter::sort(std::span<const Letter> letters, Span span) {
  if (sorted_.size() <= letters.size()) {
    sorted_.resize(2 * letters.size() + 1);
    keys_.resize(sorted_.size());
  }
  const Stamp start = stamp_of(span.start);
  const Stamp length = stamp_of(span.end) - start;
  const auto index_bits = static_cast<int>(std::bit_width(letters.size()));
  Letter* const first = sorted_.data();
  Letter* const end = first + letters.size();
  if (std::countl_zero(length) <= index_bits + 1) [[unlikely]] {
    const auto offset_of = [start](const Letter& letter) { return letter.stamp - start; };
    std::ranges::copy(letters, first);
    std::ranges::sort(first, end, {}, offset_of);
    Letter* const later = std::ranges::lower_bound(first, end, length, {}, offset_of);
    return {{first, later}, {later, end}};
  }

  // Those that come later all get one round time, so that they seldom share a bucket with the rest.
  const Stamp late = (length | (std::bit_floor(length) - 1) >> 5U) + 1;
  const uint64_t scale = uint64_t{1} << index_bits;
  uint64_t* const keys = keys_.data();
#pragma GCC unroll 4
  for (size_t index = 0; index < letters.size(); ++index)
    keys[index] = std::min(letters[index].stamp - start, late) * scale + index;
  const auto in_order = by_key_.sort({keys, letters.size()}, (late + 1) * scale);
  Letter* next = first;
#pragma GCC unroll 4
  for (const uint64_t key : in_order) *next++ = letters[key & (scale - 1)];
  while (next > first && next[-1].stamp - start >= length) --next;
  return {{first, next}, {next, end}};
}

}  // namespace rocelab
