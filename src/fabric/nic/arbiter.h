// Shares a port among its queue pairs: round robin, over those whose turn has come.
#pragma once

#include <memory>
#include <vector>

#include "engine/due_tree.h"
#include "fabric/nic/requester.h"

namespace rocelab {

class Arbiter {
 public:
  void add(Requester& sender) {
    if (vacant_.empty()) {
      if (seats_.size() == turns_.capacity()) turns_.double_capacity();
      vacant_.push_back(static_cast<uint32_t>(seats_.size()));
      seats_.push_back(nullptr);
    }
    sender.seat().index = vacant_.back();
    vacant_.pop_back();
    seats_[sender.seat().index] = &sender;
    update(sender);
  }

  void remove(Requester& sender) {
    const uint32_t index = sender.seat().index;
    seats_[index] = nullptr;
    turns_.set(index, Time::never());
    vacant_.push_back(index);
  }

  // To be called after anything that may have moved its turn.
  void update(Requester& sender) { turns_.set(sender.seat().index, sender.next_turn()); }

  Time next_turn() const { return turns_.earliest(); }

  // The next queue pair that may send now, or null.
  Requester* pick(Time now) {
    while (turns_.earliest() <= now) {
      Requester& sender = *seats_[turns_.next_due(last_ + 1, now)];
      if (sender.is_due(now)) {
        last_ = sender.seat().index;
        return &sender;
      }
      update(sender);
    }
    return nullptr;
  }

  // `visit` may remove the one that it is given.
  template <class Visit>
  void for_each(Visit visit) const {
    for (Requester* const sender : seats_) {
      if (sender != nullptr) visit(*sender);
    }
  }

 private:
  DueTree turns_;
  uint32_t last_ = 0;
  std::vector<Requester*> seats_;
  std::vector<uint32_t> vacant_;
};

}  // namespace rocelab
