#include "engine/shard.h"

#include <utility>

#include "core/prefetch.h"

namespace rocelab {
namespace {

// Passing over an actor this many times is cheaper than putting it to sleep and waking it.
constexpr int64_t kTurnsAwake = 32;
// Likewise for passing over a letter, and setting it aside.
constexpr int64_t kTurnsInTray = 6;
// So few actors may be visited in any order.
constexpr size_t kFitInCache = 64;
constexpr size_t kActorBytesFetched = 576;

auto arrives_later(Span span) {
  return [start = stamp_of(span.start)](const Letter& a, const Letter& b) {
    return a.stamp - start > b.stamp - start;
  };
}

// Under NCCL, this gains about 4% over sorting a NIC's letters for the sake of its doorbells.
void put_strays_in_order(std::span<Letter> letters, Span span) {
  const auto is_later = arrives_later(span);
  for (size_t next = 1; next < letters.size(); ++next) {
    if (!is_later(letters[next - 1], letters[next])) [[likely]]
      continue;
    const Letter moved = letters[next];
    size_t hole = next;
    for (; hole > 0 && is_later(letters[hole - 1], moved); --hole)
      letters[hole] = letters[hole - 1];
    letters[hole] = moved;
  }
}

}  // namespace

void Inbox::wake() { shard_->wake(*this); }

Shard::Shard(uint32_t index, size_t shards, size_t actors, Duration stride)
    : index_(index),
      stride_(stride),
      inboxes_(actors),
      taken_(actors),
      outgoing_(shards),
      posted_{std::vector<Posted>(shards), std::vector<Posted>(shards)} {
  for (Side& side : sides_)
    side.sleepers = DueTree(static_cast<uint32_t>(std::max<size_t>(actors, 1)));
  for (Inbox& inbox : inboxes_) {
    inbox.shard_ = this;
    inbox.asleep_ = true;
  }
}

void Shard::wake(Inbox& inbox) {
  Side& side = sides_[inbox.side_];
  inbox.asleep_ = false;
  side.awake.push_back(&inbox);
  if (inbox.next_ != Time::never()) side.sleepers.set(index_of(inbox), Time::never());
}

void Shard::wake_due(Side& side, Time end) {
  while (side.sleepers.earliest() < end) wake(inboxes_[side.sleepers.next_due(0, end - 1_ps)]);
  // Actors lie in memory in this order.
  if (side.awake.size() > kFitInCache + side.in_order + side.in_order / 8) {
    std::ranges::sort(side.awake);
    side.in_order = side.awake.size();
  }
}

// In a large fabric, most of a visit is spent waiting for memory. So an actor is fetched some
// visits ahead, and what it points to in each visit after that.
inline void Shard::prefetch(std::span<Inbox* const> coming) {
  const auto letters_of = [&](Inbox& inbox) {
    return (inbox.in_order_ ? inbox.tray_ : taken_from(inbox)).letters();
  };
  Inbox& last = *coming[Actor::kPrefetchSteps];
  fetch_soon(last.actor_, kActorBytesFetched);
  fetch_soon(letters_of(last).data());
  coming[Actor::kPrefetchSteps - 1]->actor_->agenda().prefetch();
  for (size_t step = 0; step < Actor::kPrefetchSteps; ++step) {
    Inbox& inbox = *coming[Actor::kPrefetchSteps - 1 - step];
    inbox.actor_->prefetch(step, letters_of(inbox));
  }
}

void Shard::run_turn(const Turn& turn, std::span<const std::unique_ptr<Shard>> all,
                     std::span<const Address> crossings) {
  const Span span = turn.span;
  Side& side = sides_[turn.side];
  last_letters_ = 0;
  is_quiet_ = turn.side != turn.side_addressed;
  try {
    for (const std::unique_ptr<Shard>& sender : all) {
      for (const Letter& letter : sender->posted_[(turn.number + 1) % 2][index_].tray.letters()) {
        const Address& address = crossings[letter.inlet()];
        address.inbox->post(letter.time(span.start), address.inlet, letter.body);
      }
    }
    wake_due(side, span.end);
    due_.clear();
    for (Inbox* const inbox : side.awake) {
      if (inbox->next_ >= span.end) continue;
      due_.push_back(inbox);
      inbox->next_ = Time::never();
      if (!inbox->in_order_ && !is_quiet_) std::swap(inbox->tray_, taken_[index_of(*inbox)]);
    }
    visits_ += due_.size();
    const size_t prefetching =
        due_.size() > kFitInCache ? due_.size() - Actor::kPrefetchSteps - 1 : 0;
    for (size_t i = 0; Inbox* const inbox : due_) {
      if (i++ < prefetching) prefetch(std::span(due_).subspan(i));
      Agenda& agenda = inbox->actor_->agenda();
      agenda.advance_to(span.start);
      inbox->in_order_ ? visit_in_order(*inbox, span) : visit(*inbox, span);
      inbox->next_ = std::min(inbox->next_, agenda.first_time());
    }
  } catch (...) {
    failure_ = std::current_exception();
  }
  close_turn(turn);
}

void Shard::visit(Inbox& inbox, Span span) {
  Tray& taken = taken_from(inbox);
  if (inbox.far_ != nullptr) [[unlikely]] {
    std::vector<Letter>& far = *inbox.far_;
    for (; !far.empty() && far[0].time(span.start) < span.end; far.pop_back()) {
      std::ranges::pop_heap(far, arrives_later(span));
      taken.add() = far.back();
    }
    if (!far.empty()) inbox.next_ = std::min(inbox.next_, far[0].time(span.start));
  }
  const auto [due, later] = sorter_.sort(taken.letters(), span);
  taken.clear();
  for (const Letter& letter : later) keep_for_later(inbox, letter, span);
  last_letters_ += due.size() + 1;
  try {
    inbox.actor_->run(span, due);
  } catch (...) {
    for (const Letter& letter : due.last(inbox.actor_->letters_left())) taken.add() = letter;
    throw;
  }
}

void Shard::visit_in_order(Inbox& inbox, Span span) {
  const std::span<Letter> letters = inbox.tray_.letters();
  if (inbox.has_quiet_inlet_) put_strays_in_order(letters, span);
  const auto later = std::ranges::find_if(
      letters, [&](const Letter& letter) { return letter.time(span.start) >= span.end; });
  last_letters_ += static_cast<size_t>(later - letters.begin()) + 1;
  try {
    inbox.actor_->run(span, {letters.begin(), later});
  } catch (...) {
    inbox.tray_.end_at(
        std::copy(std::prev(later, static_cast<ptrdiff_t>(inbox.actor_->letters_left())),
                  letters.end(), letters.data()));
    throw;
  }
  inbox.tray_.end_at(std::copy(later, letters.end(), letters.data()));
  if (inbox.tray_.empty()) return;
  inbox.next_ = std::min(inbox.next_, letters[0].time(span.start));
  // Its link is long, and all that is on it would be moved up in every turn.
  inbox.in_order_ =
      inbox.tray_.letters().back().time(span.start) < span.start + stride_ * kTurnsInTray;
}

inline void Shard::keep_for_later(Inbox& inbox, const Letter& letter, Span span) const {
  const Time arrival = letter.time(span.start);
  inbox.next_ = std::min(inbox.next_, arrival);
  if (arrival < span.start + stride_ * kTurnsInTray) [[likely]] {
    inbox.tray_.add() = letter;
    return;
  }
  if (inbox.far_ == nullptr) inbox.far_ = std::make_unique<std::vector<Letter>>();
  inbox.far_->push_back(letter);
  std::ranges::push_heap(*inbox.far_, arrives_later(span));
}

inline void Shard::send_idle_to_sleep(Side& side, Time now) {
  const Time horizon = now + stride_ * kTurnsAwake;
  Time first = Time::never();
  size_t kept = 0;
  for (Inbox* const inbox : side.awake) {
    if (inbox->next_ < horizon) {
      side.awake[kept++] = inbox;
      first = std::min(first, inbox->next_);
    } else {
      inbox->asleep_ = true;
      if (inbox->next_ != Time::never()) side.sleepers.set(index_of(*inbox), inbox->next_);
    }
  }
  side.in_order -= std::min(side.in_order, side.awake.size() - kept);
  side.awake.resize(kept);
  side.first_awake = first;
}

void Shard::close_turn(const Turn& turn) {
  for (Side& side : sides_) send_idle_to_sleep(side, turn.span.end);
  Time& first = sides_[turn.side_addressed].first_awake;
  for (size_t shard = 0; shard < outgoing_.size(); ++shard) {
    Inbox& filled = outgoing_[shard];
    Tray& posted = posted_[turn.number % 2][shard].tray;
    if (filled.tray_.empty() && posted.empty()) continue;
    std::swap(filled.tray_, posted);
    filled.tray_.clear();
    first = std::min(first, std::exchange(filled.next_, Time::never()));
  }
}

}  // namespace rocelab
