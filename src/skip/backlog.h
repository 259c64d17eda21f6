// A queue pair's messages in order, while a leap stands in for its NIC.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "transport/application.h"

namespace rocelab {

class LeapBacklog {
 public:
  void add(std::span<const WorkRequest> runs) {
    for (const WorkRequest& run : runs) add(run.size, run.count);
  }
  void add(Bytes size, int64_t count) {
    if (count == 0) return;
    size = std::max(size, 1_B);
    if (runs_.empty() || runs_.back().size != size) runs_.push_back({size, 0});
    runs_.back().count += count;
    messages_ += count;
    bytes_ += size * count;
  }
  void remove_first(int64_t count) {
    while (count > 0 && !runs_.empty()) {
      const int64_t taken = std::min(count, runs_.front().count);
      count -= taken;
      messages_ -= taken;
      bytes_ -= runs_.front().size * taken;
      if ((runs_.front().count -= taken) == 0) runs_.pop_front();
    }
  }

  int64_t messages() const { return messages_; }
  Bytes bytes() const { return bytes_; }
  // The first messages that have one size. There may be none.
  WorkRequest first_run() const { return runs_.empty() ? WorkRequest{{}, 0} : runs_.front(); }
  std::vector<WorkRequest> runs() const { return {runs_.begin(), runs_.end()}; }
  bool operator==(const LeapBacklog& other) const {
    return std::ranges::equal(runs_, other.runs_, [](const WorkRequest& a, const WorkRequest& b) {
      return a.size == b.size && a.count == b.count;
    });
  }

 private:
  std::deque<WorkRequest> runs_;
  int64_t messages_ = 0;
  Bytes bytes_;
};

}  // namespace rocelab
