// A list of all that a running model holds, by what a leap in time must do with each thing. Each
// class names its own members to it, between windows. Two walks of one model then show whether it
// has repeated itself, and what it adds up as time goes by.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/units.h"

namespace rocelab {

// The members that follow it in a walk belong together, and come in the same order each time. Only
// the last of them may be missing.
struct StatePart {
  enum class Owner : uint8_t { kFlow, kPortOut, kPortIn, kOther };

  Owner owner = Owner::kOther;
  uint8_t section = 0;
  uint32_t id = 0;  // Of the flow or the node.
  uint32_t port = 0;

  auto operator<=>(const StatePart&) const = default;
};

class StateWalk {
 public:
  using Wide = __int128_t;

  // An instant before `since` belongs to something idle, and is left where it is.
  StateWalk(Time since, Time now) : since_(since), now_(now) {}

  Time since() const { return since_; }
  Time now() const { return now_; }

  void enter(StatePart part);
  // It steers what happens next, so it must come round again.
  template <class... Values>
  void same(const Values&... values) {
    (mix(bits_of(values)), ...);
  }
  // It moves with the leap.
  void instant(Time& time);
  // The model only adds to these. The second kind grows with congestion, and not with traffic.
  template <class... Totals>
  void total(Totals&... totals) {
    (note(totals, false), ...);
  }
  template <class... Totals>
  void congestion(Totals&... totals) {
    (note(totals, true), ...);
  }
  // It counts what never repeats exactly, such as marks.
  template <class... Totals>
  void trouble(Totals&... totals) {
    congestion(totals...);
    same(totals...);
  }
  // Something happens then that no leap may pass over.
  void deadline(Time time) { deadline_ = std::min(deadline_, time); }
  // A steady leap moves this one, and an exact leap ends before it.
  void exact_deadline(Time& time);
  // Some state is not in the list, so only a steady leap can be made.
  void inexact() { is_exact_ = false; }
  // No leap can be made. The reason is a clause.
  void refuse(std::string_view reason) { refusal_ = reason; }

  bool is_exact() const { return is_exact_ && refusal_.empty(); }
  // A hash of all that must come round again.
  uint64_t pattern() const { return pattern_; }
  std::string_view refusal() const { return refusal_; }
  Time deadline(bool is_exact) const {
    return is_exact ? std::min(deadline_, exact_deadline_) : deadline_;
  }

  // Whether the model is as it was in the earlier walk, but for the time between them.
  bool repeats(const StateWalk& earlier) const;

  // The rest change the model, which must not have run since this walk.
  // It goes through the time since the earlier walk so many more times.
  void repeat(const StateWalk& earlier, int64_t periods) const;
  // It stands still for so long, while its totals grow as they did since the earlier walk.
  void stretch(const StateWalk& earlier, Duration length) const;
  // Each total of congestion grows again by its part's multiple of what it did since the earlier
  // walk.
  template <class Factor>
  void scale_congestion(const StateWalk& earlier, const Factor& factor_of) const {
    for_each_total(earlier, [&](const StatePart& part, const Total& total, Wide growth) {
      if (total.is_congestion && growth != 0) total.add(scaled(growth, factor_of(part)));
    });
  }

 private:
  struct Instant {
    Time* place;
    Time value;
  };
  struct Total {
    Wide value;
    void* place;
    bool is_wide;
    bool is_congestion;

    // It sets, so a total that two owners share grows once.
    void add(Wide amount) const;
  };
  struct Section {
    StatePart part;
    size_t first;
  };

  template <class Value>
  static uint64_t bits_of(const Value& value) {
    static_assert(std::has_unique_object_representations_v<Value>);
    uint64_t bits = 0;
    std::memcpy(&bits, &value, std::min(sizeof(Value), sizeof(bits)));
    static_assert(sizeof(Value) <= sizeof(bits));
    return bits;
  }
  static Wide scaled(Wide amount, double factor);
  void mix(uint64_t bits) {
    pattern_ = (pattern_ ^ bits) * 0x9e3779b97f4a7c15;
    pattern_ ^= pattern_ >> 29U;
  }
  void note(Wide& total, bool is_congestion) {
    totals_.push_back({total, &total, true, is_congestion});
  }
  // A count, or an amount of some unit.
  template <class Count>
  void note(Count& total, bool is_congestion) {
    static_assert(sizeof(Count) == sizeof(int64_t));
    totals_.push_back({static_cast<int64_t>(bits_of(total)), &total, false, is_congestion});
  }
  template <class Visit>
  void for_each_total(const StateWalk& earlier, const Visit& visit) const {
    const std::vector<std::pair<size_t, size_t>> matches = sections_in(earlier);
    for (size_t section = 0; section < sections_.size(); ++section) {
      auto [before, end] = matches[section];
      for (size_t at = sections_[section].first; at < end_of(section); ++at) {
        const Wide was = before < end ? earlier.totals_[before++].value : 0;
        visit(sections_[section].part, totals_[at], totals_[at].value - was);
      }
    }
  }
  size_t end_of(size_t section) const {
    return section + 1 < sections_.size() ? sections_[section + 1].first : totals_.size();
  }
  // For each section, the range of its totals in the earlier walk.
  std::vector<std::pair<size_t, size_t>> sections_in(const StateWalk& earlier) const;

  Time since_;
  Time now_;
  uint64_t pattern_ = 0;
  std::vector<Instant> instants_;
  std::vector<Instant> exact_deadlines_;
  std::vector<Total> totals_;
  std::vector<Section> sections_;
  Time deadline_ = Time::never();
  Time exact_deadline_ = Time::never();
  bool is_exact_ = true;
  std::string_view refusal_;
};

}  // namespace rocelab
