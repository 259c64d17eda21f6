#include "skip/period_search.h"

namespace rocelab {
namespace {

// A leap costs a few walks, and one over fewer periods does not repay them.
constexpr int64_t kLeastPeriods = 4;
// A state may take a few rounds of the rhythm to come back.
constexpr int64_t kMostRounds = 3;
constexpr int kMostFalseRhythms = 4;
constexpr Duration kLeastQuiet = 50_us;
constexpr size_t kLongestJournal = 4096;

// Whether its completions since `from` each had their like one period earlier.
bool keeps_rhythm(const NicTap& tap, Duration period, Time from, Time now) {
  const std::vector<TapEvent>& journal = tap.journal();
  auto later = journal.rbegin();
  auto earlier =
      std::ranges::partition_point(journal.rbegin(), journal.rend(),
                                   [&](const TapEvent& one) { return one.at >= now - period; });
  for (;; ++later, ++earlier) {
    later = std::find_if_not(later, journal.rend(), std::mem_fn(&TapEvent::is_post));
    earlier = std::find_if_not(earlier, journal.rend(), std::mem_fn(&TapEvent::is_post));
    const bool has_later = later != journal.rend() && later->at >= from;
    const bool has_earlier = earlier != journal.rend() && earlier->at >= from - period;
    if (!has_later || !has_earlier) return has_later == has_earlier;
    if (!later->is_like(*earlier, period)) return false;
  }
}

}  // namespace

// Looks that fail then take under a hundredth of a run.
uint64_t PeriodSearch::gap() const { return (4 * state_.size() + 2000) << std::min(failures_, 8); }

int64_t PeriodSearch::look(Time limit) {
  if (start_) return compare(limit);
  listening_since_ ? listen() : begin_listening(limit);
  return 0;
}

void PeriodSearch::begin_listening(Time limit) {
  const Time now = state_.now();
  if (std::min(limit, state_.next_change()) < now + kLeastQuiet || state_.has_debts() ||
      !state_.find_working(now, true, working_) || working_.empty())
    return rest(false);
  listening_since_ = now;
  listened_from_ = state_.fabric().engine().letters();
  commands_ = state_.fabric().commands_done();
  next_look_ =
      listened_from_ + (2 * state_.size() << 2 * std::min(false_rhythms_, kMostFalseRhythms));
  for (const FlowId flow : working_) {
    if (state_.has_application(flow)) continue;
    state_.fabric().listen(flow, state_.spec_of(flow).source, {&nobody_});
    plain_.push_back(flow);
  }
  for (const Nic* const nic : state_.fabric().hosts()) {
    if (!nic->endpoints().has_senders() && !state_.has_applications(*nic)) continue;
    taps_.push_back(&state_.tap_at(nic->id()));
    taps_.back()->keep_journal(true);
  }
}

void PeriodSearch::listen() {
  const uint64_t letters = state_.fabric().engine().letters();
  next_look_ = letters + std::max((letters - listened_from_) / 4, state_.size());
  const auto is_full = [](const NicTap* tap) { return tap->journal().size() > kLongestJournal; };
  if (commands_ != state_.fabric().commands_done() || std::ranges::any_of(taps_, is_full) ||
      letters - listened_from_ > 2048 * state_.size() + 250'000)
    return rest(false);
  const std::optional<Duration> period = find_rhythm();
  if (!period) return;
  if (!state_.find_working(*listening_since_, true, working_)) return rest(false);
  start_.emplace(state_, *listening_since_, working_);
  if (!start_->snapshot.walk.is_exact()) return rest(false);
  period_ = *period;
  stop_ = state_.now() + period_;
}

// The rhythm must have held through the last third of the time, so one that is mistaken for
// another's is not tried again and again.
std::optional<Duration> PeriodSearch::find_rhythm() {
  const Time now = state_.now();
  const Duration heard = now - *listening_since_;
  const auto is_done = [](const TapEvent& event) { return !event.is_post(); };
  const auto lead = std::ranges::find_if(taps_, [&](const NicTap* tap) {
    const auto last = std::ranges::find_if(tap->journal().rbegin(), tap->journal().rend(), is_done);
    return last != tap->journal().rend() && last->at >= now - heard / 2;
  });
  if (lead == taps_.end()) return std::nullopt;
  const std::vector<TapEvent>& journal = (*lead)->journal();
  const auto last = std::ranges::find_if(journal.rbegin(), journal.rend(), is_done);
  for (auto earlier = last + 1; earlier != journal.rend(); ++earlier) {
    const Duration period = last->at - earlier->at;
    if (period * 2 > heard) break;
    if (period.is_zero() || !last->is_like(*earlier, period)) continue;
    const auto breaker = std::ranges::find_if_not(taps_, [&](const NicTap* tap) {
      return keeps_rhythm(*tap, period, now - std::max(period, heard / 3), now);
    });
    if (breaker == taps_.end()) return period;
    std::iter_swap(breaker, taps_.begin());
  }
  return std::nullopt;
}

int64_t PeriodSearch::compare(Time limit) {
  if (stop_ >= limit || !state_.fabric().has_events() ||
      commands_ != state_.fabric().commands_done()) {
    rest(false);
    return 0;
  }
  state_.fabric().skip_to(stop_);
  const bool is_at_rest = state_.find_working(*listening_since_, true, working_);
  if (!is_at_rest || !std::ranges::equal(working_, start_->flows, {}, {}, &PeriodEnd::Flow::id)) {
    rest(false);
    return 0;
  }
  const PeriodEnd end(state_, *listening_since_, working_);
  if (!end.snapshot.walk.repeats(start_->snapshot.walk)) {
    stop_ = stop_ + period_;
    if (stop_ > start_->snapshot.walk.now() + period_ * kMostRounds) judge_rhythm(false);
    return 0;
  }
  ExactLeap leap(state_, *start_, end);
  const Time from = state_.now();
  const int64_t hops = leap.most_periods(limit) >= kLeastPeriods ? leap.make(limit) : 0;
  judge_rhythm(state_.now() - from >= period_ * kLeastPeriods);
  return hops;
}

// One that did not last may be part of a longer one, which only a longer listening can hear.
void PeriodSearch::judge_rhythm(bool has_lasted) {
  false_rhythms_ = has_lasted ? std::max(false_rhythms_ - 1, 0) : false_rhythms_ + 1;
  if (!has_lasted && false_rhythms_ <= kMostFalseRhythms) failures_ = -1;
  rest(has_lasted);
}

void PeriodSearch::rest(bool has_gained) {
  failures_ = has_gained ? 0 : failures_ + 1;
  for (NicTap* const tap : std::exchange(taps_, {})) tap->keep_journal(false);
  for (const FlowId flow : std::exchange(plain_, {}))
    state_.fabric().listen(flow, state_.spec_of(flow).source, {});
  listening_since_.reset();
  start_.reset();
  stop_ = Time::never();
  next_look_ = state_.fabric().engine().letters() + gap();
}

}  // namespace rocelab
