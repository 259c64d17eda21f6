// What a switch last did with frames of each of some flows. A hit saves their classification, the
// hash and its division, and two unpredictable branches. Runs take 15% to 27% longer without it.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>
#include <vector>

#include "core/prefetch.h"
#include "link/node.h"

namespace rocelab {

// A key has room for so many.
constexpr size_t kMostCachedClassifiers = 256;

// All of a decision that is the same for each of a sprayed flow's frames. Caching this, and
// not a decision for each entropy, gains 15% to 40% on runs that spray.
struct SprayedDecision {
  ForwardingDecision decision{};  // If there is a choice, `out` is an index of the ChoiceSets.
  AddressHash addresses;
  uint32_t ports = 0;  // The flow's, with no entropy.
  uint32_t entropy_bit =
      0;  // The lowest that entropy flips in them. It is 0 if there is no choice.
};

template <class Decision>
class ForwardingCache {
 public:
  using Key = uint64_t;

  struct Entry {
    Key key = ~Key{0};
    Decision decision{};
  };
  // The newer comes first.
  struct alignas(2 * sizeof(Entry)) Pair {
    std::array<Entry, 2> entries;
  };

  // A loop can keep this in registers.
  struct View {
    Pair* pairs;
    int shift;

    // If it is not there, `decide` fills the entry that it is given.
    [[gnu::always_inline]] const Decision& find(Key key, const auto& decide) const {
      Pair& pair = pairs[key * 0x9e3779b97f4a7c15 >> shift];
      const Entry* entry = &pair.entries[pair.entries[0].key != key ? 1 : 0];
      if (entry->key != key) [[unlikely]] {
        pair.entries[1] = pair.entries[0];
        entry = pair.entries.data();
        decide(pair.entries[0]);
      }
      return entry->decision;
    }
  };

  // Under configurations a miss costs far more, and so more room repays.
  explicit ForwardingCache(uint32_t ports, bool follows_configs = false)
      : size_(std::clamp<size_t>(
            std::bit_ceil(size_t{ports} * kPairsAPort * (follows_configs ? 8 : 1)), 2, kMostPairs)),
        most_(follows_configs ? size_ : std::clamp(4 * size_, size_t{512}, kMostPairs)) {}

  // All that decides a frame's decision.
  static Key key_of(const Letter& letter, uint32_t classifier) {
    static_assert(offsetof(Packet, flow) == 0 && offsetof(Packet, kind) == 20 &&
                  offsetof(Packet, flags) == 21);
    constexpr uint64_t kKindAndDscp = 0x00fc00ff'00000000;
    constexpr uint64_t kEntropy =
        std::is_same_v<Decision, SprayedDecision> ? 0 : 0xff000000'00000000;
    uint64_t tail = 0;
    std::memcpy(&tail, &letter.body[16], sizeof(tail));
    return (tail & (kKindAndDscp | kEntropy)) | uint64_t{classifier} << 40U |
           letter.as<Packet>().flow;
  }

  // Under configurations, the frame's envelope and its port of arrival count too. They have no bits
  // of their own, so they are mixed in, and two keys are then the same by one chance in 2^64.
  static Key with_context(Key key, const Letter& letter, uint32_t ingress_kind) {
    const uint64_t context = uint64_t{ingress_kind} << 32U | letter.as<Packet>().destination;
    const uint64_t mixed = context * 0xbf58476d1ce4e5b9;
    return key ^ mixed ^ mixed >> 29U;
  }

  // For so many frames. It grows where it keeps missing, and is fetched whole if they will touch
  // much of it. With many short flows, those two gain about 10%.
  View view_for(size_t frames) {
    if (misses_ > 2 * size_ && size_ < most_) [[unlikely]] {
      size_ *= 2;
      misses_ = 0;
      clear();
    }
    if (pairs_.empty()) pairs_.resize(size_);
    if (size_ * sizeof(Pair) <= 128 * frames) fetch_soon(pairs_.data(), size_ * sizeof(Pair));
    return {pairs_.data(), 64 - std::countr_zero(size_)};
  }
  void note_miss() { ++misses_; }
  void clear() { pairs_.clear(); }

 private:
  static constexpr size_t kPairsAPort = 4;
  static constexpr size_t kMostPairs = 8192;

  size_t size_;
  size_t most_;
  size_t misses_ = 0;  // Since it last grew.
  std::vector<Pair> pairs_;
};

static_assert(std::endian::native == std::endian::little);

}  // namespace rocelab
