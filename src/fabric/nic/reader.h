// The end of a READ that asks. Responses are never acknowledged, so recovery is its job.
#pragma once

#include <optional>

#include "fabric/nic/message_run.h"
#include "fabric/nic/transport.h"

namespace rocelab {

class Reader {
 public:
  Reader(const MessageRun& messages, const QueuePairSettings& settings)
      : messages_(messages), settings_(settings) {}

  const MessageRun& messages() const { return messages_; }
  // The first packet of the last message that it has asked for.
  Psn last_request() const { return messages_.first_of(asked_ - 1); }

  // The first packet of the next message to ask for, if the send queue has room.
  std::optional<Psn> take_request(Psn expected) {
    const int64_t room = messages_.complete_before(expected) + settings_.depth;
    if (asked_ >= std::min(room, messages_.messages())) return std::nullopt;
    return messages_.first_of(asked_++);
  }

  void on_response(Psn expected, Time now) {
    if (expected == expected_ && timeout_at_ != Time::never()) return;
    expected_ = expected;
    retries_ = 0;
    restart_timer(now);
  }

  Time timeout_at() const { return timeout_at_; }
  // Returns whether to ask again.
  bool on_timeout(Time now) {
    restart_timer(now);
    return retries_++ < settings_.retry_limit;
  }

 private:
  void restart_timer(Time now) {
    timeout_at_ = settings_.ack_timeout.is_zero() ? Time::never() : now + settings_.ack_timeout;
  }

  MessageRun messages_;
  QueuePairSettings settings_;
  int64_t asked_ = 0;
  Psn expected_ = 0;
  int64_t retries_ = 0;
  Time timeout_at_ = Time::never();
};

}  // namespace rocelab
