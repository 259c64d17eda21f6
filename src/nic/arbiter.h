// Shares a port among its senders: round robin, over those whose time has come.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/prefetch.h"
#include "engine/due_tree.h"
#include "transport/connection.h"

namespace rocelab {

class Arbiter {
 public:
  // Returns its index here.
  uint32_t add(Sender& sender) {
    if (vacant_.empty()) {
      if (senders_.size() == times_.capacity()) times_.double_capacity();
      vacant_.push_back(static_cast<uint32_t>(senders_.size()));
      senders_.push_back(nullptr);
    }
    const uint32_t index = vacant_.back();
    vacant_.pop_back();
    senders_[index] = &sender;
    return index;
  }
  void remove(uint32_t index) {
    senders_[index] = nullptr;
    times_.set(index, Time::never());
    vacant_.push_back(index);
  }
  void set_time(uint32_t index, Time time) { times_.set(index, time); }
  Time time_of(uint32_t index) const { return times_.time_of(index); }
  Time next_time() const { return times_.earliest(); }
  uint32_t last() const { return last_; }

  // The next that may send now, or null.
  Sender* pick(Time now) {
    while (times_.earliest() <= now) {
      const uint32_t index = senders_.size() == 1 ? 0 : times_.next_due(last_ + 1, now);
      Sender& sender = *senders_[index];
      if (dispatch(sender, [&](auto& own) { return own.is_due(now); })) {
        last_ = index;
        return &sender;
      }
      times_.set(index, sender.next_send_time());
    }
    return nullptr;
  }

  // Step 1 is for its tables, and step 2 for the senders in them. They gain 2% to 4%.
  void prefetch(size_t step) const {
    if (step == 1) {
      times_.prefetch();
      return fetch_soon(senders_.data());
    }
    const size_t count = std::min(senders_.size(), kMostFetched);
    for (const Sender* const sender : std::span(senders_).first(count))
      if (sender != nullptr) fetch_soon(sender, sizeof(RcSender));
  }

  // `visit` may remove the one that it is given.
  void for_each(const auto& visit) const {
    for (Sender* const sender : senders_)
      if (sender != nullptr) visit(*sender);
  }

 private:
  static constexpr size_t kMostFetched = 16;

  DueTree times_;
  uint32_t last_ = 0;
  std::vector<Sender*> senders_;
  std::vector<uint32_t> vacant_;
};

}  // namespace rocelab
