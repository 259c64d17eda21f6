// The sending end of a reliable connection: segmentation, windows and recovery from loss.
#pragma once

#include <optional>

#include "engine/ring.h"
#include "transport/limit_ledger.h"
#include "transport/pacer.h"
#include "transport/send_queue.h"

namespace rocelab {

class RcReceiver;

class alignas(64) RcSender final : public Sender {
 public:
  explicit RcSender(const SenderSetup& setup);

  void post(NicContext& nic, const WorkRequest& request, Time now) override;
  Time next_send_time() const override { return blocked_by_ ? Time::never() : pacer_.next_look(); }
  bool is_due(Time now) override {
    if (pacer_.catch_up(now)) update_block();
    return !blocked_by_ && pacer_.due() <= now;
  }
  Packet next_packet(NicContext& nic, const WireClock& link, Time now) override;
  void on_packet(NicContext& nic, Received& received, Time now) override;
  Time timer() const override { return timeout_at_; }
  void on_timer(NicContext& nic, Time now) override;
  void on_pause(bool paused, Time now) override;
  void change_controller(const FlowContext& context, const TransportSettings& settings) override;
  SenderOutcome outcome(Time now) const override;

  // The rest are for leaps in time, and are in leap.cpp.
  // The messages that are not yet acknowledged.
  struct Backlog {
    std::vector<WorkRequest> begun;
    std::vector<WorkRequest> unsent;
    Bytes to_send;  // With the rest of a message that is begun.
  };
  Backlog backlog() const;
  int64_t posted() const { return queue_.place_of(queue_.end()).messages; }
  bool has_worked_since(Time time) const;
  void walk(StateWalk& walk, const RcReceiver& peer);
  // So much of the flow needs no packets. These messages are now its unsent ones.
  void skip(Bytes skipped, std::span<const WorkRequest> unsent, Time now);
  // The same, for a flow that was posted whole. Some of it must be left to send.
  void shorten(Bytes skipped, Time now);
  // The packets that are in flight stood still for so long.
  void hide_from_controller(Duration length, Time now) { pacer_.hide(length, now); }

 private:
  void take_off(Bytes skipped, Time now);
  Psn take_next_psn();
  bool asks_for_ack(const Segment& segment) const;
  void on_ack(NicContext& nic, const Received& received, Time now);
  void on_read_request(NicContext& nic, ReadRequestHeader request, Time now);
  void move_oldest_to(Psn psn);
  void advance_to(Psn psn, Time now);
  void rewind_to(Psn psn);
  void await_repair(Psn end, Time now);
  Duration timeout() const;
  void restart_timer(Time now);
  void take_first_credit();
  // A packet may start while less than the window is in flight, so it can overshoot by one.
  void update_block() {
    blocked_by_.reset();
    if (!resends_.empty()) return;
    if (next_ >= queue_.end()) {
      blocked_by_ = oldest_ < next_ ? Limit::kQueueing : Limit::kPeers;
    } else if (next_ >= send_limit_) {
      blocked_by_ = Limit::kSendDepth;
    } else if (sent_ - acked_ - held_ >= std::min(pacer_.window(), credit_)) {
      blocked_by_ = Limit::kWindow;
    }
  }
  void settle(LimitLedger& ledger, Time now, Limit otherwise) const;
  Limit waiting_for() const;

  uint8_t data_flags_;
  bool answers_reads_;
  bool paused_ = false;
  bool resending_ = false;
  bool must_poll_ = false;
  bool is_lasting_ = false;
  std::optional<Limit> blocked_by_;
  const TransportSettings* settings_;
  Pacer pacer_;

  SendQueue queue_;
  Psn next_ = 0;
  Psn oldest_ = 0;            // The first that is not acknowledged.
  Psn first_unsent_ = 0;      // Anything before it is a retransmission.
  Psn ack_requested_to_ = 0;  // One past the last that asked for an ACK.
  Psn send_limit_ = 0;
  Ring<PsnRange> resends_;  // What selective repeat has been asked for.
  Bytes size_;              // The payload of the whole flow.
  Bytes sent_;              // The payload before next_.
  Bytes held_;              // What the receiver holds out of order.
  Bytes credit_;
  Time wire_free_;

  Time timeout_at_ = Time::never();
  Duration repair_timeout_;  // It holds from a NAK until what that asked for is acknowledged.
  Psn repair_to_ = 0;
  FlowTrack* track_;
  LimitLedger ledger_;
  int64_t retries_ = 0;
  int64_t timeouts_ = 0;
  int64_t retransmitted_packets_ = 0;
  Duration base_rtt_;
  int64_t bursts_ = 1;  // After each it waits a round trip for its ACK, even in an empty network.
};

}  // namespace rocelab
