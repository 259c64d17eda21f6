// The time that a frame takes at some rate, without a division for each frame.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/units.h"
#include "scenario/profiles.h"

namespace rocelab {

class WireClock {
 public:
  // Any slower and a jumbo frame's time would overflow.
  static constexpr Rate kSlowest = Rate::from_bps(10'000);

  WireClock(Rate rate, const Framing& framing)
      : gap_(static_cast<int32_t>(framing.gap.count())),
        whole_nanoseconds_(framing.whole_nanoseconds) {
    set_rate(rate);
  }

  void set_rate(Rate rate) {
    byte_time_ = time_to_send(Bytes::from(int64_t{1} << kFractionBits), std::max(rate, kSlowest));
  }

  bool operator==(const WireClock&) const = default;
  Bytes gap() const { return Bytes::from(gap_); }

  Duration time_for(Bytes frame) const {
    const auto ps =
        static_cast<uint64_t>(byte_time_.ps() * (frame + gap()).count()) >> kFractionBits;
    if (!whole_nanoseconds_) return Duration::from_ps(static_cast<int64_t>(ps));
    return Duration::from_ns(static_cast<int64_t>(std::max<uint64_t>((ps - 1) / 1000, 1)));
  }

 private:
  static constexpr int kFractionBits = 16;

  Duration byte_time_;  // Shifted left by kFractionBits.
  int32_t gap_;
  bool whole_nanoseconds_;
};

}  // namespace rocelab
