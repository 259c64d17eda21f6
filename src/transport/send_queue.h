// The messages that have been posted to a queue pair, of any sizes, as one sequence of packets.
#pragma once

#include <algorithm>
#include <vector>

#include "engine/ring.h"
#include "transport/application.h"
#include "transport/message_run.h"

namespace rocelab {

class SendQueue {
 public:
  // All that comes before some packet.
  struct Place {
    int64_t messages = 0;  // That are whole.
    Bytes payload;
  };

  // Adds `size` bytes, in messages of `message`.
  void post(Bytes size, Bytes message, Bytes mtu) {
    if (size.is_zero()) return;
    if (end_ > 0 && last_.cut.message_size() == message && (last_.cut.size() % message).is_zero()) {
      last_.cut = {last_.cut.size() + size, message, mtu};
    } else {
      if (end_ > 0) earlier_.push(last_);
      last_ = {end_, place_of(end_), {size, message, mtu}};
    }
    end_ = last_.first + last_.cut.packets();
  }
  void forget_before(Psn psn) {
    while (earlier_.size() > 1 && earlier_[1].first <= psn) earlier_.pop();
  }
  // What comes after so much payload is taken back. It is no less than is acknowledged.
  void keep_only(Bytes payload, Bytes mtu) {
    while (last_.before.payload >= payload && !earlier_.empty()) last_ = earlier_.take_back();
    // No run can be empty, so a message of one byte stands for those that it has forgotten.
    if (last_.before.payload == payload)
      last_ = {last_.first - 1, {last_.before.messages - 1, payload - 1_B}, {}};
    last_.cut = {payload - last_.before.payload, last_.cut.message_size(), mtu};
    end_ = last_.first + last_.cut.packets();
  }
  // By their numbers. Neighbours of one size are one request.
  std::vector<WorkRequest> messages_between(int64_t first, int64_t end) const {
    std::vector<WorkRequest> runs;
    while (first < end) {
      const Run& run = last_run_with([&](const Run& one) { return one.before.messages <= first; });
      const Bytes left = run.cut.size() - run.cut.message_size() * (first - run.before.messages);
      const Bytes size = std::min(left, run.cut.message_size());
      const int64_t count = std::min(left / size, end - first);
      if (runs.empty() || runs.back().size != size) runs.push_back({size, 0});
      runs.back().count += count;
      first += count;
    }
    return runs;
  }

  // The first packet that it has not forgotten.
  Psn first() const { return earlier_.empty() ? last_.first : earlier_.front().first; }
  Psn end() const { return end_; }
  Segment segment(Psn psn) const {
    const Run& run = run_of(psn);
    return run.cut.segment(psn - run.first);
  }
  Place place_of(Psn psn) const {
    const Run& run = run_of(psn);
    return {run.before.messages + run.cut.complete_before(psn - run.first),
            run.before.payload + run.cut.offset_of(psn - run.first)};
  }
  // The first packet that may not be sent while `oldest`, of this message, is unacknowledged.
  Psn send_limit(Psn oldest, int64_t message, int64_t depth) const {
    // Half of the 24-bit PSN space is all that a receiver can tell from duplicates.
    constexpr Psn kMostInFlight = Psn{1} << 23;
    const Run& run =
        last_run_with([&](const Run& one) { return one.before.messages <= message + depth; });
    if (run.cut.packets_a_message() >= kMostInFlight && run.first <= oldest)
      return oldest + kMostInFlight;
    return std::min(
        run.first + (message + depth - run.before.messages) * run.cut.packets_a_message(),
        oldest + kMostInFlight);
  }

 private:
  // Equal messages that were posted one after another take one entry.
  struct Run {
    Psn first = 0;
    Place before;
    MessageRun cut;
  };

  const Run& run_of(Psn psn) const {
    return last_run_with([&](const Run& run) { return run.first <= psn; });
  }
  const Run& last_run_with(const auto& has_begun) const {
    if (has_begun(last_)) [[likely]]
      return last_;
    uint32_t low = 0;
    for (uint32_t count = earlier_.size(); count > 1; count -= count / 2)
      low += has_begun(earlier_[low + count / 2]) ? count / 2 : 0;
    return earlier_[low];
  }

  Psn end_ = 0;
  Run last_;
  Ring<Run> earlier_;
};

}  // namespace rocelab
