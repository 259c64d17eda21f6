// For how long a queue was at each depth. Buckets are 256 bytes or about 3% wide, whichever is
// more.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "core/prefetch.h"
#include "core/state_walk.h"
#include "core/timeline.h"
#include "results/port_counters.h"

namespace rocelab {

class DepthHistogram {
 public:
  // From now on it also keeps the peak of each bucket of time.
  void keep_timeline(const TimeGrid& grid) { timeline_ = Timeline(Timeline::Keeps::kPeak, grid); }
  Timeline timeline(Bytes depth, Time end) const {
    Timeline whole = timeline_;
    if (end > since_) whole.hold(depth.count(), end);
    return whole;
  }

  // The queue has held `depth` since the last call, and is about to change.
  void record(Bytes depth, Time now) {
    const Duration held = now - since_;
    since_ = now;
    timeline_.hold(held.is_zero() ? 0 : depth.count(), now);
    const size_t bucket = bucket_of(depth);
    if (depth > max_) [[unlikely]] {
      if (held.is_zero()) return;
      max_ = std::max(max_, depth);
      buckets_.resize(std::max(buckets_.size(), bucket + 1));
    }
    buckets_[bucket] += held;
    area_ += Area{depth.count()} * held.ps();
  }

  void prefetch(Bytes depth) const {
    fetch_soon(buckets_.data() + bucket_of(std::min(depth, max_)));
  }

  void walk(StateWalk& walk) {
    walk.instant(since_);
    walk.congestion(area_);
    for (Duration& bucket : buckets_) walk.congestion(bucket);
  }

  // The sum of its depth over all time so far.
  double byte_seconds(Bytes depth, Time now) const {
    return static_cast<double>(area_ + Area{depth.count()} * (now - since_).ps()) * 1e-12;
  }

  void prefetch_ends() const {
    fetch_soon(buckets_.data());
    timeline_.prefetch();
  }

  // Over the time from `start`, before which the queue was empty, to `end`.
  DepthSummary summarize(Bytes depth, Time start, Time end) const {
    DepthHistogram whole = *this;
    if (end > since_) whole.record(depth, end);
    // Frames that were sent twice may still queue after the last flow is over.
    const Duration span = std::max(end, since_) - start;
    if (whole.max_ <= Bytes() || span <= Duration()) return {};

    DepthSummary summary{.mean = Bytes::from(static_cast<int64_t>(whole.area_ / span.ps())),
                         .p99 = {},
                         .max = whole.max_};
    Duration above = span / 100;
    for (size_t bucket = whole.buckets_.size() - 1; bucket > 0; --bucket) {
      const Duration held = whole.buckets_[bucket];
      if (held > above) {
        const Bytes top = std::min(top_of(bucket), whole.max_);
        summary.p99 = top - (top - top_of(bucket - 1)).scaled(ratio(above, held));
        break;
      }
      above -= held;
    }
    return summary;
  }

 private:
  using Area = __int128;  // Bytes times picoseconds.

  static constexpr int kUnitBits = 8;
  static constexpr int kMantissaBits = 5;

  // Bucket 0 is the empty queue alone.
  static size_t bucket_of(Bytes depth) {
    const auto units = static_cast<uint64_t>(depth.count() + (1 << kUnitBits) - 1) >> kUnitBits;
    const int shift = 63 - std::countl_zero(units >> kMantissaBits | 1);
    return (static_cast<size_t>(shift) << kMantissaBits) + (units >> shift);
  }
  static Bytes top_of(size_t bucket) {
    const size_t shift = std::max<size_t>(bucket >> kMantissaBits, 1) - 1;
    const size_t mantissa = bucket - (shift << kMantissaBits);
    return Bytes::from(static_cast<int64_t>((((mantissa + 1) << shift) - 1) << kUnitBits));
  }

  Time since_;
  Bytes max_ = Bytes::from(-1);  // So that the first depth makes a bucket.
  Area area_ = 0;
  std::vector<Duration> buckets_;
  Timeline timeline_;
};

}  // namespace rocelab
