#include "engine/engine.h"

#include <stdexcept>
#include <utility>

#include "core/process.h"

namespace rocelab {
namespace {

// A turn with fewer letters is over before other threads could join in.
constexpr uint64_t kLeastSharedLetters = 150;
// Longer ones gain nothing, and would strain the reach of stamps.
constexpr Duration kLongestLookahead = 500_us;
// The sides take an extra turn to draw level at a window's end, and this makes that rare.
constexpr int64_t kStridesInWindow = 16;

}  // namespace

Engine::Engine(const std::vector<uint32_t>& shard_of, Lookahead lookahead)
    : lookahead_(std::move(lookahead)) {
  for (Duration& flight : lookahead_.into) {
    if (flight <= Duration()) throw std::invalid_argument("the lookahead must be positive");
    flight = std::min(flight, kLongestLookahead);
  }
  const Duration stride = lookahead_.stride();
  window_ = lookahead_.has_two_sides() ? stride * kStridesInWindow : stride;
  std::vector<size_t> sizes(shard_of.empty() ? 1 : std::ranges::max(shard_of) + 1);
  for (const uint32_t shard : shard_of) ++sizes[shard];
  for (uint32_t index = 0; index < sizes.size(); ++index)
    shards_.push_back(std::make_unique<Shard>(index, sizes.size(), sizes[index], stride));
  std::ranges::fill(sizes, 0);
  for (const uint32_t shard : shard_of)
    inboxes_.push_back(&shards_[shard]->inboxes_[sizes[shard]++]);
  for (size_t id = 0; id < lookahead_.side_of.size(); ++id)
    inboxes_[id]->side_ = lookahead_.side_of[id];
  // A side's first turn may visit all its actors, and is the dearest, since they then take memory.
  last_letters_.fill(shard_of.size());
  // Without cores enough, threads sleep between turns.
  least_shared_ = kLeastSharedLetters * (shards_.size() > usable_cores() ? 4 * shards_.size() : 1);
}

void Engine::add(ActorId id, Actor& actor, uint32_t inlets, bool has_quiet_inlet) {
  inboxes_[id]->actor_ = &actor;
  inboxes_[id]->in_order_ = inlets == 1;
  inboxes_[id]->has_quiet_inlet_ = has_quiet_inlet;
  if (actor.agenda().first_time() != Time::never()) alter(id, [] {});
}

Address Engine::address_of(ActorId from, ActorId to, uint32_t inlet) {
  Shard& sender = *inboxes_[from]->shard_;
  const Shard& receiver = *inboxes_[to]->shard_;
  if (&sender == &receiver) return {inboxes_[to], inlet};
  crossings_.push_back({inboxes_[to], inlet});
  return {&sender.outgoing_[receiver.index_], static_cast<uint32_t>(crossings_.size() - 1)};
}

void Engine::run_window(Time limit) {
  const Time end = std::min(next_window_end(), limit);
  Time reached;
  now_ = end;
  while (next_event() < end) {
    run_turn(end);
    reached = std::max(reached, turn_.span.end);
  }
  now_ = reached;
}

// The side that is behind runs until a letter could come from the other, also in answer to its own.
void Engine::run_turn(Time limit) {
  const uint8_t side = next_events_[1] < next_events_[0] ? 1 : 0;
  const uint8_t other = 1 - side;
  const Time start = next_events_[side];
  Time end = std::min(start + lookahead_.stride(), limit);
  if (next_events_[other] < end) end = std::min(end, next_events_[other] + lookahead_.into[side]);
  turn_ = {{start, end}, turn_.number + 1, side, lookahead_.has_two_sides() ? other : side};
  if (times_ != nullptr) {
    run_timed_shards();
  } else if (shards_.size() > 1 && last_letters_[side] >= least_shared_) {
    if (!crew_) crew_.emplace(shards_.size(), [this](size_t index) { run_shard(index); });
    crew_->run_round();
  } else {
    for (size_t index = 0; index < shards_.size(); ++index) run_shard(index);
  }
  next_events_.fill(Time::never());
  last_letters_[side] = 0;
  for (const std::unique_ptr<Shard>& shard : shards_) {
    for (const size_t each : {0U, 1U})
      next_events_[each] = std::min(next_events_[each], shard->next_event(each));
    last_letters_[side] += shard->last_letters_;
    letters_ += shard->last_letters_;
    if (!shard->failure_) continue;
    now_ = start;
    std::rethrow_exception(shard->failure_);
  }
}

void Engine::run_timed_shards() {
  std::chrono::duration<double> slowest{};
  for (size_t index = 0; index < shards_.size(); ++index) {
    const auto start = std::chrono::steady_clock::now();
    run_shard(index);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    times_->all += taken;
    slowest = std::max(slowest, taken);
  }
  times_->slowest += slowest;
  ++times_->turns;
}

void Engine::alter(ActorId id, const std::function<void()>& change) {
  Inbox& inbox = *inboxes_[id];
  Agenda& agenda = inbox.actor_->agenda();
  agenda.advance_to(now());
  change();
  if (inbox.asleep_) inbox.wake();
  inbox.next_ = std::min(inbox.next_, agenda.first_time());
  next_events_[inbox.side_] = std::min(next_events_[inbox.side_], inbox.next_);
}

uint64_t Engine::visits() const {
  uint64_t visits = 0;
  for (const std::unique_ptr<Shard>& shard : shards_) visits += shard->visits_;
  return visits;
}

void Engine::for_each_in_flight(
    const std::function<void(const Actor&, uint32_t, const Letter&)>& visit) const {
  for (const Inbox* const inbox : inboxes_) {
    for (const Letter& letter : inbox->tray_.letters())
      visit(*inbox->actor_, letter.inlet(), letter);
    // Only a turn that was cut short by an exception leaves any here.
    for (const Letter& letter : inbox->shard_->taken_[inbox->shard_->index_of(*inbox)].letters())
      visit(*inbox->actor_, letter.inlet(), letter);
    if (inbox->far_ == nullptr) continue;
    for (const Letter& letter : *inbox->far_) visit(*inbox->actor_, letter.inlet(), letter);
  }
  for (const std::unique_ptr<Shard>& shard : shards_) {
    for (const Shard::Posted& posted : shard->posted_[turn_.number % 2]) {
      for (const Letter& letter : posted.tray.letters()) {
        const Address& address = crossings_[letter.inlet()];
        visit(*address.inbox->actor_, address.inlet, letter);
      }
    }
  }
}

}  // namespace rocelab
