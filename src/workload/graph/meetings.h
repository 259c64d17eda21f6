// Which rank came last to each collective of one group. It serves the critical path alone, and
// changes nothing that the model does.
#pragma once

#include <map>
#include <mutex>

#include "workload/graph/task.h"

namespace rocelab {

// Servers on different threads call it. A rank is told only of arrivals without which it could not
// have ended, so the order of the calls cannot matter.
class Meetings {
 public:
  explicit Meetings(size_t members) : members_(members) {}

  void arrive(const RankTask& task) {
    const std::scoped_lock lock(mutex_);
    Meeting& meeting = open_[task.sequence];
    if (task.member == task.operation->peer) meeting.root = task.own;
    const auto lateness = [](const RankArrival& arrival) {
      return std::pair(arrival.at, ~arrival.rank);
    };
    if (!meeting.last || lateness(task.own) > lateness(*meeting.last)) meeting.last = task.own;
    meeting.latest = std::max(meeting.latest, task.own.at + task.own.doubt);
    meeting.last->doubt = meeting.latest - meeting.last->at;
  }

  void leave(RankTask& task) {
    using enum Collective::Op;
    const std::scoped_lock lock(mutex_);
    const auto meeting = open_.find(task.sequence);
    const Collective::Op op = task.operation->op;
    if (op == kBroadcast || op == kScatter) {
      task.partner = meeting->second.root;
    } else if ((op != kReduce && op != kGather) || task.member == task.operation->peer) {
      task.partner = meeting->second.last;
    }
    if (++meeting->second.gone == members_) open_.erase(meeting);
  }

 private:
  struct Meeting {
    std::optional<RankArrival> last;
    std::optional<RankArrival> root;
    Time latest;  // That any might have come at.
    size_t gone = 0;
  };

  size_t members_;
  std::mutex mutex_;
  std::map<int64_t, Meeting> open_;
};

}  // namespace rocelab
