// All of a NIC's timers, behind one slot of its agenda.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "link/node.h"
#include "transport/application.h"

namespace rocelab {

class TimerQueue {
 public:
  explicit TimerQueue(Node& node) : node_(node) {}

  void add_start(Time time, FlowId flow) {
    starts_.emplace_back(time, flow);
    std::ranges::push_heap(starts_, std::greater());
    arm();
  }
  bool cancel_start(FlowId flow) {
    const size_t erased =
        std::erase_if(starts_, [&](const auto& start) { return start.second == flow; });
    std::ranges::make_heap(starts_, std::greater());
    return erased > 0;
  }
  std::optional<FlowId> take_start(Time now) {
    if (starts_.empty() || starts_[0].first > now) return std::nullopt;
    const FlowId flow = starts_[0].second;
    std::ranges::pop_heap(starts_, std::greater());
    starts_.pop_back();
    return flow;
  }

  void add_application(Application& application) {
    applications_.push_back(&application);
    arm();
  }
  const std::vector<Application*>& applications() const { return applications_; }

  // An endpoint's timer moves with nearly every ACK, and seldom fires. So only a time is kept
  // before which none is due, and then all are looked at.
  void watch(Time timer) {
    if (timer < check_at_) [[unlikely]] {
      check_at_ = timer;
      arm();
    }
  }
  bool take_check(Time now) {
    const bool is_due = check_at_ <= now;
    if (is_due) check_at_ = Time::never();
    return is_due;
  }
  void cancel_check() { check_at_ = Time::never(); }

  void walk(StateWalk& walk) {
    walk.deadline(next_start());
    walk.exact_deadline(check_at_);
  }

  Time next_start() const { return starts_.empty() ? Time::never() : starts_[0].first; }
  Time next() const {
    Time first = std::min(check_at_, next_start());
    for (const Application* const one : applications_) first = std::min(first, one->timer());
    return first;
  }
  void arm() { node_.agenda().set(node_.timer_slot(), next()); }

 private:
  Time check_at_ = Time::never();
  Node& node_;
  std::vector<std::pair<Time, FlowId>> starts_;  // A heap.
  std::vector<Application*> applications_;
};

}  // namespace rocelab
