// Moves the clock over a time in which the actors were not run.
#include <map>
#include <utility>

#include "engine/engine.h"

namespace rocelab {

std::vector<Engine::Lifted> Engine::lift_letters() {
  std::vector<Lifted> lifted;
  std::map<const Inbox*, ActorId> ids;
  for (ActorId id = 0; id < inboxes_.size(); ++id) {
    Inbox& inbox = *inboxes_[id];
    const auto lift = [&](const Letter& letter) {
      lifted.push_back({letter.time(now_), id, letter});
    };
    std::ranges::for_each(inbox.tray_.letters(), lift);
    inbox.tray_.clear();
    if (inbox.far_ != nullptr) std::ranges::for_each(std::exchange(*inbox.far_, {}), lift);
    if (shards_.size() > 1) ids[&inbox] = id;
  }
  for (const std::unique_ptr<Shard>& shard : shards_) {
    for (Shard::Posted& posted : shard->posted_[turn_.number % 2]) {
      for (Letter letter : posted.tray.letters()) {
        const Address& address = crossings_[letter.inlet()];
        const Time arrival = letter.time(now_);
        letter.stamp = stamp_of(arrival, address.inlet);
        lifted.push_back({arrival, ids.at(address.inbox), letter});
      }
      posted.tray.clear();
    }
  }
  return lifted;
}

void Engine::resume_at(Time time, std::vector<Lifted> letters) {
  now_ = time;
  next_events_.fill(Time::never());
  for (Inbox* const inbox : inboxes_) {
    const Time first = inbox->actor_->agenda().first_time();
    if (inbox->asleep_ && std::min(first, inbox->next_) != Time::never()) inbox->wake();
    inbox->next_ = first;
    next_events_[inbox->side_] = std::min(next_events_[inbox->side_], first);
  }
  std::ranges::sort(letters, {},
                    [](const Lifted& one) { return std::pair(one.arrival, one.letter.inlet()); });
  for (const auto& [arrival, to, letter] : letters) {
    Inbox& inbox = *inboxes_[to];
    inbox.post(arrival, letter.inlet(), letter.body);
    next_events_[inbox.side_] = std::min(next_events_[inbox.side_], arrival);
  }
}

}  // namespace rocelab
