#include "skip/nic_tap.h"

namespace rocelab {

NicTap::NicTap(Nic& nic) : nic_(nic) { nic.endpoints().add_application(*this); }

// A NIC with nothing to be heard or mended pays for no call.
void NicTap::follow_needs() {
  nic_.endpoints().interpose(keeps_journal_ || keeps_habits_ || !accounts_.empty() ? this
                                                                                   : nullptr);
}

void NicTap::keep_journal(bool keeps) {
  keeps_journal_ = keeps;
  journal_.clear();
  follow_needs();
}

void NicTap::keep_habits(bool keeps, Duration hidden) {
  hidden_ = hidden;
  keeps_habits_ = keeps;
  habits_.clear();
  follow_needs();
}

void NicTap::on_post(FlowId flow, const WorkRequest& request, Time now) {
  if (keeps_habits_ && request.count > 0) habits_[flow].note_size(request.size);
  if (!keeps_journal_) return;
  journal_.push_back({now, flow,
                      is_answering_ ? TapEvent::Kind::kPostedInAnswer : TapEvent::Kind::kPosted,
                      request.is_last, request.count, request.size});
}

void NicTap::on_done(const Listener& listener, const Completion& done, bool is_own_request,
                     Time now) {
  if (keeps_journal_) {
    journal_.push_back(
        {.at = now,
         .flow = done.flow,
         .kind = is_own_request ? TapEvent::Kind::kAcknowledged : TapEvent::Kind::kArrived,
         .count = done.count});
  }
  if (keeps_habits_ && is_own_request) note_habits(done.flow, now);
  Completion told = done;
  if (const auto found = accounts_.find(key_of(done.flow, is_own_request));
      found != accounts_.end()) {
    Account& account = found->second;
    const int64_t repaid = std::min(account.owed, done.count);
    account.owed -= repaid;
    account.ahead -= repaid;
    debts_ -= repaid;
    told.count -= repaid;
    told.total += account.ahead;
  }
  is_answering_ = true;
  for (; !in_answer_.empty() && in_answer_.front().at <= now; in_answer_.pop_front())
    nic_.endpoints().post(in_answer_.front().flow, in_answer_.front().request(), now);
  if (told.count > 0) listener.tell(nic_, told, is_own_request, now);
  is_answering_ = false;
}

void NicTap::note_habits(FlowId flow, Time now) {
  const Sender* const sender = nic_.connections[flow].sender.get();
  if (sender == nullptr || !sender->is_plain_rc) return;
  SendingHabits& habits = habits_[flow];
  if (habits.last_done != Time::never())
    habits.longest_wait = std::max(habits.longest_wait, now - hidden_ - habits.last_done);
  habits.last_done = now - hidden_;
  habits.acked_then = sender->acked();
  habits.messages_then = sender->completed();
  habits.least_outstanding =
      std::min(habits.least_outstanding,
               static_cast<const RcSender*>(sender)->posted() - sender->completed());
}

void NicTap::on_timer(Verbs& verbs, Time now) {
  verbs.post(by_timer_.front().flow, by_timer_.front().request(), now);
  by_timer_.pop_front();
}

void NicTap::tell(Verbs& verbs, FlowId flow, bool is_own_request, int64_t count, Time now) {
  const Connection& connection = nic_.connections[flow];
  const auto [account, is_new] = accounts_.try_emplace(key_of(flow, is_own_request));
  if (is_new) follow_needs();
  account->second.ahead += count;
  const Listener& listener = is_own_request ? connection.at_source : connection.at_destination;
  if (listener.application == nullptr) return;
  const int64_t done =
      is_own_request ? connection.sender->completed() : connection.receiver().completed();
  listener.tell(verbs, {flow, listener.index, count, done + account->second.ahead, 0},
                is_own_request, now);
}

void NicTap::owe(FlowId flow, bool is_own_request, int64_t count) {
  const Connection& connection = nic_.connections[flow];
  if ((is_own_request ? connection.at_source : connection.at_destination).application == nullptr)
    return;
  accounts_[key_of(flow, is_own_request)].owed += count;
  debts_ += count;
}

void NicTap::post_later(const TapEvent& post) {
  (post.kind == TapEvent::Kind::kPostedInAnswer ? in_answer_ : by_timer_).push_back(post);
}

}  // namespace rocelab
