// A reliable connection, as a leap in time sees it. Packets keep their numbers: the messages that a
// leap stands for are taken out of those that have yet to be sent.
#include "transport/rc/receiver.h"
#include "transport/rc/sender.h"

namespace rocelab {

bool RcSender::has_worked_since(Time time) const {
  return oldest_ < queue_.end() || ledger_.charged_until() >= time;
}

// Its place in its messages decides which packets ask for an ACK.
void RcSender::walk(StateWalk& walk, const RcReceiver& peer) {
  const NicProfile& nic = settings_->nic;
  if ((data_flags_ & Packet::kCredited) != 0) walk.refuse("receivers grant credit by the clock");
  if (data_flags_ != 0 || !resends_.empty() || paused_ || sent_ < nic.ack_after ||
      settings_->rewind_packets > 1 || !repair_timeout_.is_zero())
    walk.inexact();
  pacer_.walk(walk);
  ledger_.walk(walk);
  walk.instant(wire_free_);
  walk.instant(timeout_at_);
  walk.total(bursts_);
  walk.trouble(retransmitted_packets_, timeouts_);
  walk.same(next_ - oldest_, first_unsent_ - oldest_, ack_requested_to_ - oldest_,
            peer.packets() - oldest_, sent_ - acked_, resending_, retries_, blocked_by_.has_value(),
            blocked_by_.value_or(Limit()));
  if (oldest_ < queue_.end()) walk.same(queue_.segment(oldest_).index);
  for (const WorkRequest& run : backlog().begun) walk.same(run.size, run.count);
}

RcSender::Backlog RcSender::backlog() const {
  const SendQueue::Place place = queue_.place_of(first_unsent_);
  const bool is_within = first_unsent_ < queue_.end() && queue_.segment(first_unsent_).index > 0;
  const int64_t begun = place.messages + (is_within ? 1 : 0);
  const SendQueue::Place end = queue_.place_of(queue_.end());
  return {queue_.messages_between(completed_, begun), queue_.messages_between(begun, end.messages),
          end.payload - place.payload};
}

void RcSender::skip(Bytes skipped, std::span<const WorkRequest> unsent, Time now) {
  Bytes kept = queue_.place_of(queue_.end()).payload;
  for (const WorkRequest& run : backlog().unsent) kept -= run.size * run.count;
  queue_.keep_only(kept, settings_->mtu);
  for (const WorkRequest& run : unsent) queue_.post(run.size * run.count, run.size, settings_->mtu);
  take_off(skipped, now);
}

void RcSender::shorten(Bytes skipped, Time now) {
  queue_.keep_only(size_ - skipped, settings_->mtu);
  take_off(skipped, now);
}

void RcSender::take_off(Bytes skipped, Time now) {
  size_ -= skipped;
  move_oldest_to(oldest_);
  update_block();
  if (acked_ != size_) return;
  settle(ledger_, now, waiting_for());
  state_ = SenderOutcome::State::kFinished;
}

void RcReceiver::walk(StateWalk& walk) {
  walk.instant(next_cnp());
  walk.instant(next_nak_);
  walk.same(saw_ce_);
  if (rare_ != nullptr && rare_->reorder) rare_->reorder->walk(walk);
}

void Reorder::walk(StateWalk& walk) {
  walk.inexact();
  for (Time* const time : {&marked_at_, &answered_until_, &last_news_}) walk.instant(*time);
  for (uint32_t i = 0; i < slots_.size(); ++i) walk.instant(slots_[i].asked_at);
  for (uint32_t i = 0; i < requests_.size(); ++i) walk.instant(requests_[i].asked_at);
}

}  // namespace rocelab
