#include "transport/rc/reorder.h"

#include <algorithm>
#include <utility>

namespace rocelab {

Psn Reorder::place(DataHeader data, bool is_poll, Time now) {
  const Psn psn = widen(data.psn, expected_);
  // One that comes in order needs no slot. That gains about 5% on runs that spray.
  if (psn == expected_ && slots_.empty()) {
    ++expected_;
    delivered_ += data.payload();
    messages_ += data.ends_message() ? 1 : 0;
  }
  while (end() <= psn) slots_.add() = {};
  if (!has(psn)) {
    Slot& arrived = slot(psn);
    arrived.arrived = true;
    arrived.data = data;
    ++held_;
    if (arrived.asked_at != Time::never()) {
      answered_until_ = std::max(answered_until_, arrived.asked_at);
      nudge_after_ = std::max(patience_, (now - arrived.asked_at) * 2);
      last_news_ = now;
    }
  }
  for (; !slots_.empty() && slots_.front().arrived; ++expected_, --held_, slots_.pop()) {
    delivered_ += slots_.front().data.payload();
    messages_ += slots_.front().data.ends_message() ? 1 : 0;
  }

  if (is_poll) {
    requests_ = {};
    overdue_.push({expected_, end()});
    asked_to_ = mark_ = end();
  }
  review(now);
  return expected_;
}

void Reorder::review(Time now) {
  if (expected_ >= mark_ || now >= marked_at_ + patience_) {
    const Psn unasked = std::max(expected_, asked_to_);
    if (unasked < mark_) overdue_.push({unasked, mark_});
    asked_to_ = mark_;
    mark_ = end();
    marked_at_ = now;
  }
  for (; !requests_.empty(); requests_.pop()) {
    const Request& oldest = requests_.front();
    if (oldest.range.end <= expected_) continue;
    if (oldest.asked_at + patience_ > answered_until_) break;
    overdue_.push(oldest.range);
  }
  if (!requests_.empty() && now >= last_news_ + nudge_after_) {
    nudge_due_ = true;
    nudge_after_ = nudge_after_ * 2;
    last_news_ = now;
  }
}

std::optional<PsnRange> Reorder::first_gap_in(PsnRange& range) {
  constexpr Psn kLongest = 0xffff;
  Psn& next = range.first;
  while (next < range.end && has(next)) ++next;
  const Psn first = next;
  while (next < std::min(range.end, first + kLongest) && !has(next)) ++next;
  return first < next ? std::optional(PsnRange{first, next}) : std::nullopt;
}

std::optional<PsnRange> Reorder::take_gap(Time now) {
  for (; !overdue_.empty(); overdue_.pop()) {
    const std::optional<PsnRange> gap = first_gap_in(overdue_[0]);
    if (!gap) continue;
    if (requests_.empty()) last_news_ = now;
    for (Psn psn = gap->first; psn < gap->end; ++psn) slot(psn).asked_at = now;
    requests_.push({*gap, now});
    return gap;
  }
  // It keeps the time of the first request, since nobody can tell which of the two is then met.
  if (std::exchange(nudge_due_, false) && !slots_.empty())
    return PsnRange{expected_, expected_ + 1};
  return std::nullopt;
}

}  // namespace rocelab
