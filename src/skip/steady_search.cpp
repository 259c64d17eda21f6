#include "skip/steady_search.h"

#include "switch/view.h"

namespace rocelab {
namespace {

constexpr Duration kFirstStretch = 20_us;
// A controller's timers may be slow, so one that is at work is watched for so long at least.
constexpr Duration kLeastWatched = 1_ms;
constexpr int64_t kLeastMessages = 4;  // In a stretch.
// A leap is at most so many times all that the same flows have done before it.
constexpr int64_t kLeapGrowth = 4;
constexpr Duration kLongestReach = 100'000_s;

constexpr std::string_view kFlowsChange = "flows start and end too often";
constexpr std::string_view kTooSoon = "flows are too short to be watched for long enough";
constexpr std::string_view kRatesChange = "rates do not settle";

}  // namespace

int64_t SteadySearch::look(Time limit) {
  if (!since_) {
    begin(limit);
    return 0;
  }
  std::vector<FlowId> working;
  if (!state_.find_working(marks_.empty() ? *since_ : marks_.back().at, false, working)) {
    rest(state_.refusal());
  } else if (commands_ != state_.fabric().commands_done() || working.empty()) {
    rest({});
  } else if (!marks_.empty() && working != flows_) {
    rest(kFlowsChange);
  }
  if (!since_) return 0;
  flows_ = std::move(working);
  add_mark();
  const std::vector<RateSample> flows = samples();
  if (flows.empty()) return 0;
  const SteadyRates rates(flows, marks_.back().settled - marks_.front().settled);
  check_last_leap(rates);
  // Noise makes some windows look steady, but seldom two in a row.
  const Duration reach = std::min(rates.reach(), std::exchange(last_reach_, rates.reach()) * 2);
  const std::string_view reason = obstacle();
  if (reason.empty()) return leap(rates, std::min(reach, reach_of_queues()), limit);
  doubts_.obstacles[reason] += reason == kTooSoon ? 0 : 1;
  return 0;
}

void SteadySearch::begin(Time limit) {
  const Time now = state_.now();
  if (std::min(limit, state_.next_change()) < now + kFirstStretch * 5) return rest(kFlowsChange);
  since_ = now;
  first_look_ = std::min(first_look_, now);
  commands_ = state_.fabric().commands_done();
  for (const Nic* const nic : state_.fabric().hosts()) {
    if (!state_.has_applications(*nic)) continue;
    taps_.push_back(&state_.tap_at(nic->id()));
    taps_.back()->keep_habits(true, hidden_);
  }
  // Flows that send in bursts seem to come and go, until a stretch is long enough to hold some.
  plan_next(kFirstStretch * (1 << std::min(failures_ / 2, 5)));
}

void SteadySearch::add_mark() {
  const Time now = state_.now();
  const Time oldest = marks_.empty() ? *since_ : marks_.front().at;
  if (marks_.size() > RateSample::kStretches) marks_.pop_front();
  Mark& mark = marks_.emplace_back(Mark{now, now - *since_ - skipped_});
  for (const FlowId flow : flows_) {
    if (state_.has_application(flow)) {
      const SendingHabits& habits = state_.tap_of(flow, true).habits_of(flow);
      mark.readings.push_back({habits.last_done, habits.acked_then, habits.messages_then});
    } else {
      mark.readings.push_back({now - hidden_, state_.sender_of(flow).acked(), 0});
    }
  }
  for (const NodeId id : state_.fabric().switches())
    mark.queued += state_.fabric().switch_at(id).buffer_used();
  mark.queued_byte_seconds = queued_byte_seconds();
  if (++marks_made_ >= int64_t{RateSample::kStretches}) mark.snapshot = state_.take(oldest, false);
  plan_next(mark.settled / 3);
}

std::vector<RateSample> SteadySearch::samples() const {
  if (marks_.size() <= RateSample::kStretches) return {};
  std::vector<RateSample> flows(flows_.size());
  for (size_t at = 0; at < flows.size(); ++at) {
    const bool has_application = state_.has_application(flows_[at]);
    for (size_t stretch = 0; stretch < RateSample::kStretches; ++stretch) {
      const Reading& from = marks_[stretch].readings[at];
      const Reading& to = marks_[stretch + 1].readings[at];
      if (from.at == Time::never() || to.acked <= from.acked || to.at <= from.at ||
          (has_application && to.messages - from.messages < kLeastMessages))
        return {};
      flows[at].rates[stretch] = rate_of(to.acked - from.acked, to.at - from.at);
    }
    const Reading& first = marks_.front().readings[at];
    const Reading& last = marks_.back().readings[at];
    flows[at].mean = rate_of(last.acked - first.acked, last.at - first.at);
    flows[at].destination = state_.spec_of(flows_[at]).destination;
    flows[at].messages = last.messages - first.messages;
  }
  return flows;
}

double SteadySearch::queued_byte_seconds() const {
  double sum = 0;
  for (const NodeId id : state_.fabric().switches())
    sum += state_.fabric().switch_at(id).queued_byte_seconds(state_.now());
  return sum;
}

// A queue can creep by far less than a packet in a stretch. That shows in its mean depth, which
// then lies on a straight line, as noise seldom does. A leap would hold it back.
Duration SteadySearch::reach_of_queues() const {
  constexpr double kMostBytes = 1000;
  constexpr double kMostShare = 0.02;
  std::array<double, RateSample::kStretches> depths{};
  for (size_t at = 0; at < depths.size(); ++at) {
    depths[at] = (marks_[at + 1].queued_byte_seconds - marks_[at].queued_byte_seconds) /
                 (marks_[at + 1].settled - marks_[at].settled).seconds();
  }
  const auto slope_after = [&](size_t at) {
    return 2 * (depths[at + 1] - depths[at]) /
           (marks_[at + 2].settled - marks_[at].settled).seconds();
  };
  const double early = slope_after(0);
  const double late = slope_after(1);
  if (std::abs(late - early) >= std::abs(late + early) / 3) return kLongestReach;
  const double seconds = std::max(kMostBytes, depths.back() * kMostShare) / std::abs(late);
  return (1_s).scaled(std::min(seconds, kLongestReach.seconds()));
}

// The stretch that followed it was run in full, and shows what the flows would have done.
void SteadySearch::check_last_leap(const SteadyRates& rates) {
  if (!last_leap_) return;
  std::vector<double> beyond;
  for (size_t at = 0; at < flows_.size(); ++at) {
    const double miss = std::abs(ratio(rates.latest_rate_of(at), last_leap_->rates[at]) - 1);
    beyond.push_back(std::max(miss - last_leap_->errors[at], 0.0));
  }
  charge(beyond, last_leap_->length, {});
  ++doubts_.samples;
  last_leap_.reset();
}

const SteadySearch::Mark& SteadySearch::baseline() const {
  return *std::ranges::find_if(marks_, [](const Mark& one) { return one.snapshot.has_value(); });
}

std::string_view SteadySearch::obstacle() {
  const Mark& mark = marks_.back();
  if (!mark.snapshot->walk.refusal().empty()) return mark.snapshot->walk.refusal();
  std::vector<FlowId> working;
  if (mark.settled < kLeastWatched && !state_.find_working(mark.at, true, working)) return kTooSoon;
  // Rates can be steady while a queue fills, until it marks, pauses or drops.
  const auto has_not_grown = [](const Mark& a, const Mark& b) {
    return b.queued < a.queued + 8_KB;
  };
  if (std::ranges::adjacent_find(marks_, has_not_grown) == marks_.end()) return kRatesChange;
  // The ports' counts would not add up, were they to grow as they did while queues filled or
  // drained.
  Bytes carried;
  for (size_t at = 0; at < flows_.size(); ++at)
    carried += mark.readings[at].acked - baseline().readings[at].acked;
  if (std::abs(ratio(mark.queued - baseline().queued, carried)) > 0.02) return kRatesChange;
  const auto runs_dry = [&](FlowId flow) {
    return state_.has_application(flow) &&
           state_.tap_of(flow, true).habits_of(flow).least_outstanding == 0;
  };
  // A sample can miss a lost last packet, which is rare and costs a whole timeout.
  if (std::ranges::any_of(flows_, runs_dry) && state_.has_lossy_link())
    return "a link loses packets at random";
  return state_.has_debts() ? kFlowsChange : std::string_view();
}

int64_t SteadySearch::leap(const SteadyRates& rates, Duration reach, Time limit) {
  const Mark& mark = marks_.back();
  const Duration wanted = std::min(reach - skipped_, (mark.settled + skipped_) * kLeapGrowth);
  if (wanted < mark.settled / 4) {
    ++doubts_.obstacles[kRatesChange];
    return 0;
  }
  std::vector<SteadyLeap::Flow> moving;
  for (size_t at = 0; at < flows_.size(); ++at) moving.push_back({flows_[at], rates.rate_of(at)});
  SteadyLeap leap(state_, *baseline().snapshot, *mark.snapshot, moving);
  const Duration room = leap.room(limit);
  const Duration length = std::min(wanted, room);
  // Even a close leap sets a congested fabric on another course, so one that gains little is not
  // made.
  const Duration so_far = mark.at - first_look_;
  if (skipped_.is_zero() ? std::min(room, reach) < std::max(mark.settled * 2, so_far / 8)
                         : length < mark.settled / 8) {
    ++doubts_.obstacles[room < reach ? kFlowsChange : kRatesChange];
    return 0;
  }
  if (doubts_.of_grains + leap.grain() > so_far.scaled(SteadyRates::kOfAJob)) {
    ++doubts_.obstacles["messages are too few"];
    return 0;
  }
  const int64_t hops = leap.make(length);
  const double queued_in_leap = queued_byte_seconds() - mark.queued_byte_seconds;
  for (Mark& earlier : marks_) earlier.queued_byte_seconds += queued_in_leap;
  LastLeap made{state_.now() - mark.at};
  hidden_ += made.length;
  skipped_ += made.length;
  for (size_t at = 0; at < flows_.size(); ++at) {
    made.rates.push_back(rates.rate_of(at));
    made.errors.push_back(rates.error_of(at, skipped_));
  }
  charge(made.errors, made.length, leap.grain());
  for (size_t at = 0; at < flows_.size(); ++at) {
    if (state_.has_application(flows_[at])) continue;
    doubts_.lag = std::max(doubts_.lag, 2 * made.errors[at]);
    const Duration before = skipped_ - made.length;
    const Duration stray =
        skipped_.scaled(rates.stray_of(at, skipped_)) - before.scaled(rates.stray_of(at, before));
    doubts_.of_flows[flows_[at]] += stray;
  }
  last_leap_ = std::move(made);
  failures_ = 0;
  plan_next(mark.settled / 3);
  if (leap.has_seen_change()) rest({});
  return hops;
}

void SteadySearch::charge(std::span<const double> errors, Duration length, Duration grain) {
  std::optional<double> of_jobs;
  for (size_t at = 0; at < flows_.size(); ++at) {
    if (state_.has_application(flows_[at])) {
      of_jobs = std::max(of_jobs.value_or(0), errors[at]);
    } else {
      doubts_.of_flows[flows_[at]] += length.scaled(errors[at]);
    }
  }
  if (!of_jobs) return;
  const Duration doubt = length.scaled(*of_jobs) + grain;
  doubts_.of_grains += grain;
  doubts_.of_jobs += doubt;
  doubts_.worst_of_jobs = std::max(doubts_.worst_of_jobs, ratio(doubt, state_.now() - *since_));
}

// Marks then take about a hundredth of a run at most.
void SteadySearch::plan_next(Duration after) {
  next_mark_ = state_.now() + after;
  next_letters_ = state_.fabric().engine().letters() + 8 * state_.size();
}

void SteadySearch::rest(std::string_view obstacle) {
  if (!obstacle.empty()) ++doubts_.obstacles[obstacle];
  failures_ = obstacle.empty() ? 0 : failures_ + 1;
  for (NicTap* const tap : std::exchange(taps_, {})) tap->keep_habits(false, hidden_);
  since_.reset();
  marks_.clear();
  marks_made_ = 0;
  skipped_ = last_reach_ = {};
  last_leap_.reset();
  next_letters_ = state_.fabric().engine().letters() + (state_.size() << std::min(failures_, 7));
  next_mark_ = state_.now();
}

}  // namespace rocelab
