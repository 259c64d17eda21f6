// Listens to what passes between a NIC and its applications, and keeps their counts apart: a leap
// tells applications of messages that the NIC never carries, or has yet to.
#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "nic/nic.h"

namespace rocelab {

struct TapEvent {
  // A post answers a completion, or else comes by a timer or a doorbell. A journal has the last two
  // as kPosted.
  enum class Kind : uint8_t { kAcknowledged, kArrived, kPostedInAnswer, kPosted, kRung };

  Time at;
  FlowId flow;
  Kind kind;
  bool is_last = false;
  int64_t count = 0;
  Bytes size{};

  bool is_post() const { return kind >= Kind::kPostedInAnswer; }
  WorkRequest request() const { return {size, count, 0, is_last}; }
  bool is_like(const TapEvent& other, Duration earlier) const {
    return at - earlier == other.at && flow == other.flow &&
           std::min(kind, Kind::kPosted) == other.kind && is_last == other.is_last &&
           count == other.count && size == other.size;
  }
};

// How an application has used a queue pair that it sends on. Times leave out steady leaps.
struct SendingHabits {
  Time last_done = Time::never();
  Bytes acked_then{};
  int64_t messages_then = 0;
  // The rest are since they were last cleared.
  Duration longest_wait{};  // From one completion to the next.
  int64_t least_outstanding = std::numeric_limits<int64_t>::max();
  Bytes smallest = Bytes::max();
  Bytes largest{};

  void note_size(Bytes size) {
    smallest = std::min(smallest, size);
    largest = std::max(largest, size);
  }
};

class NicTap final : public Interposer, public Application {
 public:
  explicit NicTap(Nic& nic);

  void on_post(FlowId flow, const WorkRequest& request, Time now) override;
  void on_done(const Listener& listener, const Completion& done, bool is_own_request,
               Time now) override;
  // These two make the posts that applications made by their own timers, ahead of the NIC.
  Time timer() const override { return by_timer_.empty() ? Time::never() : by_timer_.front().at; }
  void on_timer(Verbs& verbs, Time now) override;

  // The rest are for between windows.
  void keep_journal(bool keeps);
  const std::vector<TapEvent>& journal() const { return journal_; }
  // `hidden` is the length of the steady leaps so far.
  void keep_habits(bool keeps, Duration hidden);
  SendingHabits& habits_of(FlowId flow) { return habits_[flow]; }
  void hide(Duration length) { hidden_ += length; }

  // The application hears of messages that the NIC has not done.
  void tell(Verbs& verbs, FlowId flow, bool is_own_request, int64_t count, Time now);
  // The NIC will yet do so many of those, and the application must not hear of them again.
  void owe(FlowId flow, bool is_own_request, int64_t count);
  // An application on the NIC has made this post, whose time the NIC has yet to reach.
  void post_later(const TapEvent& post);
  bool has_debts() const { return debts_ > 0 || !by_timer_.empty(); }

 private:
  struct Account {
    int64_t ahead = 0;  // The application's total, less the NIC's.
    int64_t owed = 0;
  };

  static uint64_t key_of(FlowId flow, bool is_own_request) {
    return uint64_t{flow} * 2 + (is_own_request ? 1 : 0);
  }
  void note_habits(FlowId flow, Time now);
  void follow_needs();

  Nic& nic_;
  bool keeps_journal_ = false;
  bool keeps_habits_ = false;
  bool is_answering_ = false;
  std::vector<TapEvent> journal_;
  std::unordered_map<FlowId, SendingHabits> habits_;
  std::unordered_map<uint64_t, Account> accounts_;
  int64_t debts_ = 0;
  std::deque<TapEvent> in_answer_;
  std::deque<TapEvent> by_timer_;
  Duration hidden_;
};

}  // namespace rocelab
