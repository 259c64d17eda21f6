#include "skip/steady_leap.h"

namespace rocelab {
namespace {

// Packets carry clocks of whole nanoseconds.
Duration in_whole_ns(Duration length) { return Duration::from_ns(length.ns()); }

}  // namespace

SteadyLeap::SteadyLeap(FabricState& state, const FabricState::Snapshot& earlier,
                       const FabricState::Snapshot& later, std::span<const Flow> flows)
    : state_(state), earlier_(earlier), later_(later) {
  for (const Flow& flow : flows)
    state.has_application(flow.id) ? add_fed(flow) : plain_.push_back(flow);
  agenda_ = DueTree(static_cast<uint32_t>(std::max<size_t>(fed_.size(), 1)));
}

void SteadyLeap::add_fed(const Flow& flow) {
  const RcSender& sender = state_.sender_of(flow.id);
  const RcSender::Backlog backlog = sender.backlog();
  fed_by_flow_[flow.id] = static_cast<uint32_t>(fed_.size());
  Fed& fed = fed_.emplace_back(Fed{flow, state_.tap_of(flow.id, true).habits_of(flow.id)});
  fed.unanswered.add(backlog.begun);
  fed.begun = fed.unanswered.messages();
  const Bytes begun = fed.unanswered.bytes();
  fed.unanswered.add(backlog.unsent);
  fed.posted = fed.unanswered.bytes() - begun;
  for (const WorkRequest& run : fed.unanswered.runs()) fed.habits.note_size(run.size);
  const int64_t arrived =
      state_.fabric().flows().connections()[flow.id].receiver().completed() - sender.completed();
  fed.to_arrive = fed.unanswered;
  fed.to_arrive.remove_first(arrived);
  fed.reserve =
      std::max<int64_t>(std::min(fed.begun, fed.habits.least_outstanding - 1) - arrived, 0);
}

Duration SteadyLeap::room(Time limit) const {
  // A packet's clock comes round in four seconds.
  Duration room = std::min(std::min(limit, later_.walk.deadline(false)) - state_.now(), 2_s);
  for (const Flow& flow : plain_) {
    const Bytes left = state_.sender_of(flow.id).backlog().to_send - kLargestMtu * 2;
    if (left < bytes_sent_in(room, flow.rate))
      room = time_to_send(std::max(left, Bytes()), flow.rate);
  }
  for (const Fed& fed : fed_) {
    const Connection& connection = state_.fabric().flows().connections()[fed.flow.id];
    const Bytes left =
        state_.spec_of(fed.flow.id).size - connection.skipped - connection.acked_so_far();
    if (left < bytes_sent_in(room, fed.flow.rate)) room = time_to_send(left, fed.flow.rate);
  }
  return in_whole_ns(room);
}

Duration SteadyLeap::grain() const {
  Duration most;
  for (const Fed& fed : fed_) {
    if (!is_a_signal(fed.habits.largest) || fed.habits.least_outstanding > 0)
      most = std::max(
          {most, fed.habits.longest_wait, time_to_send(fed.habits.largest, fed.flow.rate)});
  }
  return most;
}

int64_t SteadyLeap::make(Duration length) {
  const Time from = state_.now();
  Playback playback(state_);
  const Time until = play(playback, from + in_whole_ns(length));
  move_controllers(until - from);
  for (const Flow& flow : plain_) {
    const Bytes skipped = bytes_sent_in(until - from, flow.rate);
    state_.credit(flow.id, skipped, {from, until});
    state_.sender_of(flow.id).shorten(skipped, until);
  }
  for (const Fed& fed : fed_) respool(fed, {from, until});
  const int64_t hops = state_.finish_leap(earlier_, later_, until - from);
  for (const TapEvent& post : new_posts_) {
    static_cast<Nic&>(state_.fabric().frozen(state_.spec_of(post.flow).source))
        .endpoints()
        .post(post.flow, post.request(), until);
  }
  playback.resume(until - from);
  return hops;
}

Time SteadyLeap::play(Playback& playback, Time end) {
  const Time from = state_.now();
  for (uint32_t index = 0; index < fed_.size(); ++index) {
    fed_[index].due = from;
    plan(index, from);
  }
  bool is_ending = false;
  for (;;) {
    const Time now = std::min(agenda_.earliest(), playback.next_event());
    if (now >= end) return end;
    bool goes_on = !playback.is_tired();
    while (agenda_.earliest() <= now) goes_on &= serve(playback, agenda_.next_due(0, now), now);
    playback.run_until(now);
    goes_on &= take_posts(playback, is_ending);
    if (goes_on || std::exchange(is_ending, true)) continue;
    end = std::min(end, from + in_whole_ns(now - from) + 1_ns);
  }
}

// A flow that has waited catches up, as it did in the sample, but by no more than its longest wait.
// Its signals take as little time as ever, however seldom they come.
void SteadyLeap::plan(uint32_t index, Time now) {
  constexpr Duration kSignalTime = 2_us;
  Fed& fed = fed_[index];
  const Duration patience = fed.reserve > 0 ? 1_ps : fed.habits.longest_wait;
  fed.is_waiting = fed.to_arrive.messages() <= fed.reserve;
  if (fed.is_waiting) return agenda_.set(index, now + patience);
  const Bytes size = fed.to_arrive.first_run().size;
  fed.due =
      is_a_signal(fed.habits.largest) && fed.habits.least_outstanding == 0
          ? now + kSignalTime
          : std::max(fed.due, now - fed.habits.longest_wait) + time_to_send(size, fed.flow.rate);
  agenda_.set(index, std::max(fed.due, now + 1_ps));
}

bool SteadyLeap::serve(Playback& playback, uint32_t index, Time now) {
  Fed& fed = fed_[index];
  if (fed.is_waiting) {
    has_run_dry_ = true;
    agenda_.set(index, Time::never());
    return false;
  }
  fed.to_arrive.remove_first(1);
  fed.unanswered.remove_first(1);
  playback.tell(fed.flow.id, false, 1, now);
  playback.tell(fed.flow.id, true, 1, now);
  plan(index, now);
  return true;
}

bool SteadyLeap::take_posts(Playback& playback, bool is_ending) {
  for (const TapEvent& post : playback.posts()) {
    const auto found = fed_by_flow_.find(post.flow);
    Fed* const fed = found == fed_by_flow_.end() ? nullptr : &fed_[found->second];
    is_ending = is_ending || fed == nullptr || post.is_last || post.size < fed->habits.smallest ||
                post.size > fed->habits.largest;
    if (is_ending) {
      new_posts_.push_back(post);
      continue;
    }
    fed->unanswered.add(post.size, post.count);
    fed->to_arrive.add(post.size, post.count);
    fed->posted += std::max(post.size, 1_B) * post.count;
    if (fed->is_waiting) plan(found->second, post.at);
  }
  playback.posts().clear();
  return !is_ending;
}

// The messages in the fabric stand for the first that the application still waits for. If it waits
// for fewer, it must not hear of the rest.
void SteadyLeap::respool(const Fed& fed, Skipping::Stretch time) {
  const FlowId flow = fed.flow.id;
  for (const bool is_own : {true, false})
    state_.tap_of(flow, is_own)
        .owe(flow, is_own, std::max<int64_t>(fed.begun - fed.unanswered.messages(), 0));
  LeapBacklog unsent = fed.unanswered;
  unsent.remove_first(fed.begun);
  std::vector<WorkRequest> runs = unsent.runs();
  Bytes skipped = fed.posted - unsent.bytes();
  // What was done of the next message comes off the first that has yet to be sent.
  if (!fed.is_waiting && !runs.empty()) {
    const Bytes left = bytes_sent_in(std::max(fed.due - time.until, Duration()), fed.flow.rate);
    const Bytes done =
        std::clamp(fed.to_arrive.first_run().size - left, Bytes(), runs[0].size - 1_B);
    runs.insert(runs.begin(), {runs[0].size - done, 1});
    --runs[1].count;
    skipped += done;
  }
  state_.credit(flow, skipped, time);
  state_.sender_of(flow).skip(skipped, runs, time.until);
}

void SteadyLeap::move_controllers(Duration length) {
  const Time from = state_.now();
  const auto counts_of = [](const Nic& nic) {
    const NicView& view = nic.controllers_view();
    return view.sent == nullptr ? std::pair<Bytes, Bytes>() : std::pair(*view.sent, *view.received);
  };
  std::vector<std::pair<Bytes, Bytes>> before;
  for (const Nic* const nic : state_.fabric().hosts()) before.push_back(counts_of(*nic));
  later_.walk.stretch(earlier_.walk, length);
  for (size_t at = 0; Nic* const nic : state_.fabric().hosts()) {
    const auto [sent, received] = counts_of(*nic);
    nic->hide_from_controllers(length, sent - before[at].first, received - before[at].second);
    ++at;
  }
  for (NicTap& tap : state_.taps()) tap.hide(length);
  const auto hide = [&](FlowId flow) {
    state_.sender_of(flow).hide_from_controller(length, from + length);
    state_.stand_still(flow, {from, from + length});
  };
  for (const Flow& flow : plain_) hide(flow.id);
  for (const Fed& fed : fed_) hide(fed.flow.id);
}

}  // namespace rocelab
