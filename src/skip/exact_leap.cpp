#include "skip/exact_leap.h"

namespace rocelab {

PeriodEnd::PeriodEnd(FabricState& state, Time since, std::span<const FlowId> working)
    : snapshot(state.take(since, true)) {
  for (const FlowId id : working) {
    const RcSender& sender = state.sender_of(id);
    flows.push_back({id, sender.completed(), sender.acked(), {}});
    flows.back().unsent.add(sender.backlog().unsent);
  }
}

ExactLeap::ExactLeap(FabricState& state, const PeriodEnd& start, const PeriodEnd& end)
    : state_(state),
      start_(start),
      end_(end),
      period_(end.snapshot.walk.now() - start.snapshot.walk.now()) {
  for (size_t at = 0; at < end.flows.size(); ++at) {
    const PeriodEnd::Flow& before = start.flows[at];
    const PeriodEnd::Flow& after = end.flows[at];
    const int64_t messages = after.completed - before.completed;
    const WorkRequest first = after.unsent.first_run();
    const bool is_backlogged = messages > 0 && before.unsent.first_run().count > messages &&
                               before.unsent.first_run().size == first.size;
    if (!state.has_application(after.id)) {
      room_ = std::min(room_, is_backlogged ? (first.count - 1) / messages : 0);
      continue;
    }
    if (!is_backlogged && before.unsent != after.unsent) room_ = 0;
    fed_by_flow_[after.id] = fed_.size();
    fed_.push_back({after.id, messages, after.acked - before.acked, is_backlogged, after.unsent});
  }
  for (const NicTap& tap : state.taps()) {
    for (const TapEvent& event : tap.journal()) {
      if (event.at < start.snapshot.walk.now() || !state.has_application(event.flow)) continue;
      const auto found = fed_by_flow_.find(event.flow);
      if (found == fed_by_flow_.end() || event.is_last) {
        room_ = 0;
      } else if (Fed& fed = fed_[found->second]; !event.is_post() || !fed.is_backlogged) {
        script_.push_back(event);
        if (event.is_post()) fed.posts.push_back(event);
      }
    }
  }
  std::ranges::stable_sort(
      script_, {}, [](const TapEvent& event) { return std::pair(event.at, event.is_post()); });
}

int64_t ExactLeap::most_periods(Time limit) const {
  const StateWalk& walk = end_.snapshot.walk;
  if (!can_begin_period()) return 0;
  return std::min(room_, (std::min(limit, walk.deadline(true)) - walk.now()) / period_);
}

bool ExactLeap::can_begin_period() const {
  return std::ranges::all_of(fed_, [](const Fed& fed) {
    const WorkRequest first = fed.unsent.first_run();
    return !fed.is_backlogged ||
           (first.count > fed.messages && first.size * fed.messages == fed.bytes);
  });
}

int64_t ExactLeap::make(Time limit) {
  const int64_t most = most_periods(limit);
  Playback playback(state_);
  int64_t periods = fed_.empty() && playback.next_event() == Time::never() ? most : 0;
  for (; periods < most && can_begin_period() && !playback.is_tired(); ++periods) {
    const bool is_alike = play_period(playback, period_ * (periods + 1));
    if (!is_alike) {
      // The fabric runs that period after all, and catches up with the applications.
      owe_what_was_told();
      for (const TapEvent& post : playback.posts()) playback.post_later(post);
      break;
    }
    for (const TapEvent& post : playback.posts())
      fed_[fed_by_flow_[post.flow]].unsent.add(post.size, post.count);
    playback.posts().clear();
    end_period();
  }
  end_.snapshot.walk.repeat(start_.snapshot.walk, periods);
  if (periods > 0) shorten_flows(periods);
  const int64_t hops = state_.finish_leap(start_.snapshot, end_.snapshot, period_ * periods);
  playback.resume(period_ * periods);
  return hops;
}

// Each instant is played whole, so the fabric can later tell by the time alone what is done.
bool ExactLeap::play_period(Playback& playback, Duration shift) {
  const Time end = start_.snapshot.walk.now() + shift + period_;
  played_ = posts_checked_ = 0;
  for (;;) {
    const Time scripted = played_ < script_.size() ? script_[played_].at + shift : end;
    const Time now = std::min(scripted, playback.next_event());
    if (now >= end) return true;
    const auto is_next = [&] {
      return played_ < script_.size() && script_[played_].at + shift == now;
    };
    for (; is_next() && !script_[played_].is_post(); ++played_) {
      const TapEvent& done = script_[played_];
      playback.tell(done.flow, done.kind == TapEvent::Kind::kAcknowledged, done.count, now);
    }
    playback.run_until(now);
    if (!check_posts(playback, shift)) return false;
    for (; is_next(); ++played_) {
      const Fed& fed = fed_[fed_by_flow_[script_[played_].flow]];
      if (fed.posts_seen < fed.posts.size() && fed.posts[fed.posts_seen].at + shift <= now)
        return false;
    }
  }
}

bool ExactLeap::check_posts(Playback& playback, Duration shift) {
  for (; posts_checked_ < playback.posts().size(); ++posts_checked_) {
    const TapEvent& post = playback.posts()[posts_checked_];
    const auto found = fed_by_flow_.find(post.flow);
    if (found == fed_by_flow_.end() || post.is_last) return false;
    Fed& fed = fed_[found->second];
    if (fed.is_backlogged) continue;
    if (fed.posts_seen == fed.posts.size() || !post.is_like(fed.posts[fed.posts_seen++], shift))
      return false;
  }
  return true;
}

void ExactLeap::end_period() {
  for (Fed& fed : fed_) {
    fed.unsent.remove_first(fed.messages);
    fed.posts_seen = 0;
  }
}

void ExactLeap::owe_what_was_told() {
  for (const TapEvent& done : std::span(script_).first(played_)) {
    const bool is_own = done.kind == TapEvent::Kind::kAcknowledged;
    if (!done.is_post()) state_.tap_of(done.flow, is_own).owe(done.flow, is_own, done.count);
  }
}

void ExactLeap::shorten_flows(int64_t periods) {
  const Time from = end_.snapshot.walk.now();
  const Time until = from + period_ * periods;
  for (size_t at = 0; at < end_.flows.size(); ++at) {
    const FlowId flow = end_.flows[at].id;
    const Bytes skipped = (end_.flows[at].acked - start_.flows[at].acked) * periods;
    if (skipped.is_zero()) continue;
    state_.credit(flow, skipped, {from, until});
    state_.stand_still(flow, {from, until});
    RcSender& sender = state_.sender_of(flow);
    state_.has_application(flow)
        ? sender.skip(skipped, fed_[fed_by_flow_[flow]].unsent.runs(), until)
        : sender.shorten(skipped, until);
  }
}

}  // namespace rocelab
