// Knows a frame that it has seen lately. `tcpdump -i any` records one on each interface that it
// crosses, and so may a mirror port or a merge of captures. One that is really sent again has a new
// IP identification, if its sender uses those, and comes by the same interface with the same TTL.
#pragma once

#include <cstdint>
#include <vector>

#include "formats/capture/decode.h"

namespace rocelab {

class Copies {
 public:
  // What is only alike is a copy if its sender varies the IP identification.
  enum class Likeness : uint8_t { kNew, kAlike, kCopy };

  struct Verdict {
    Likeness likeness = Likeness::kNew;
    bool gained_ce = false;  // It is marked, and was not when seen before.
  };

  explicit Copies(LinkType type) : is_cooked_(type == LinkType::kCooked) {}

  // `stream` is a hash of the frame's addresses and queue pair.
  Verdict judge(size_t stream, const DecodedFrame& frame, Time time);

 private:
  // More frames than a switch's buffer holds, so that none is forgotten while it waits there.
  static constexpr int kBits = 17;
  static constexpr uint64_t kRemembered = uint64_t{1} << kBits;

  struct Seen {
    uint64_t mark = 0;
    uint64_t older = 0;  // The number of the one before it in its bucket.
    Time time;
    uint32_t tap = 0;
    uint8_t ttl = 0;
    bool is_ce = false;
  };

  Seen* find(uint64_t mark);
  void remember(Seen seen);

  bool is_cooked_;
  uint64_t last_mark_ = 0;
  // Frames are numbered from 1. A bucket's chain ends at 0, or where the ring has overwritten it.
  uint64_t count_ = 0;
  std::vector<Seen> ring_;
  std::vector<uint64_t> newest_ = std::vector<uint64_t>(kRemembered);  // By bucket.
};

}  // namespace rocelab
