// A host's part in collectives.
#include "fabric/nic/host.h"

namespace rocelab {

void Host::add_rank(Rank& rank) {
  ranks_.push_back(&rank);
  set_timer();
}

void Host::on_rank_progress(Rank::End& end, Psn psn, Time now) {
  if (!end.rank->on_progress(end, psn, now)) return;
  serve(*end.rank, now);
  if (end.rank->next_start() != Time::never()) set_timer();
}

void Host::serve(Rank& rank, Time now) {
  while (rank.next_start() <= now) rank.start_iteration(now);
  for (const auto& [flow, end] : rank.releases()) {
    if (Requester* const sender = connections_[flow].requester.get()) {
      sender->release(end, now);
      after_change(*sender, now);
    }
  }
  rank.releases().clear();
}

Time Host::next_iteration() const {
  Time next = Time::never();
  for (const Rank* const rank : ranks_) next = std::min(next, rank->next_start());
  return next;
}

}  // namespace rocelab
