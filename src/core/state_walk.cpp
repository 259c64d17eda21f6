#include "core/state_walk.h"

#include <cmath>
#include <numeric>

namespace rocelab {

void StateWalk::enter(StatePart part) {
  same(part.owner, part.section, part.id, part.port);
  sections_.push_back({part, totals_.size()});
}

void StateWalk::instant(Time& time) {
  const bool is_live = time >= since_ && time != Time::never();
  same(is_live, time == Time::never());
  if (is_live) instants_.push_back({&time, time});
}

void StateWalk::exact_deadline(Time& time) {
  if (time == Time::never()) return;
  exact_deadline_ = std::min(exact_deadline_, time);
  exact_deadlines_.push_back({&time, time});
}

// An instant that has stood still must be past, or it would be reached some day.
bool StateWalk::repeats(const StateWalk& earlier) const {
  const auto is_in_step = [&](const Instant& later, const Instant& before) {
    return later.value - before.value == now_ - earlier.now_ ||
           (later.value == before.value && before.value <= earlier.now_);
  };
  return is_exact() && earlier.is_exact() && pattern_ == earlier.pattern_ &&
         std::ranges::equal(instants_, earlier.instants_, is_in_step);
}

void StateWalk::repeat(const StateWalk& earlier, int64_t periods) const {
  for (size_t at = 0; at < instants_.size(); ++at) {
    const Time time = instants_[at].value;
    *instants_[at].place = time + (time - earlier.instants_[at].value) * periods;
  }
  for_each_total(earlier, [&](const StatePart& /*part*/, const Total& total, Wide growth) {
    if (growth != 0) total.add(growth * periods);
  });
}

void StateWalk::stretch(const StateWalk& earlier, Duration length) const {
  for (const std::vector<Instant>* const some : {&instants_, &exact_deadlines_})
    for (const Instant& instant : *some) *instant.place = instant.value + length;
  const double factor = ratio(length, now_ - earlier.now_);
  for_each_total(earlier, [&](const StatePart& /*part*/, const Total& total, Wide growth) {
    if (growth != 0) total.add(scaled(growth, factor));
  });
}

StateWalk::Wide StateWalk::scaled(Wide amount, double factor) {
  return static_cast<Wide>(std::round(static_cast<double>(amount) * factor));
}

void StateWalk::Total::add(Wide amount) const {
  const Wide sum = value + amount;
  const auto narrow = static_cast<int64_t>(sum);
  is_wide ? std::memcpy(place, &sum, sizeof(sum)) : std::memcpy(place, &narrow, sizeof(narrow));
}

std::vector<std::pair<size_t, size_t>> StateWalk::sections_in(const StateWalk& earlier) const {
  const auto part_of = [&](size_t section) { return earlier.sections_[section].part; };
  std::vector<size_t> sorted(earlier.sections_.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  if (!std::ranges::equal(sections_, earlier.sections_, {}, &Section::part, &Section::part)) {
    std::ranges::sort(sorted, {}, part_of);
    std::vector<size_t> found;
    for (const Section& section : sections_) {
      const auto match = std::ranges::lower_bound(sorted, section.part, {}, part_of);
      const bool is_there = match != sorted.end() && part_of(*match) == section.part;
      found.push_back(is_there ? *match : sorted.size());
    }
    sorted = std::move(found);
  }
  std::vector<std::pair<size_t, size_t>> ranges(sorted.size());
  for (size_t at = 0; at < sorted.size(); ++at) {
    if (sorted[at] < earlier.sections_.size())
      ranges[at] = {earlier.sections_[sorted[at]].first, earlier.end_of(sorted[at])};
  }
  return ranges;
}

}  // namespace rocelab
