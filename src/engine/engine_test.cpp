#include "engine/engine.h"

#include <deque>

#include "core/random.h"
#include "engine/ring.h"
#include "support/trial.h"

namespace rocelab {
namespace {

TEST(Ring, BehavesAsAQueueWhileItGrowsAndWraps) {
  Random random(1, Stream::kTraffic, 0);
  Ring<uint64_t> ring;
  std::deque<uint64_t> expected;
  for (uint64_t step = 0; step < 20'000; ++step) {
    if (expected.empty() || random.chance(step < 10'000 ? 0.6 : 0.3)) {
      ring.push(step);
      expected.push_back(step);
    } else {
      ASSERT_EQ(ring.front(), expected.front());
      ring.pop();
      ring.rewind_if_empty();
      expected.pop_front();
    }
    ASSERT_EQ(ring.size(), expected.size());
  }
}

TEST(Agenda, GivesTheEarliestEventAndTheLowestSlotOnATie) {
  Random random(2, Stream::kTraffic, 0);
  Agenda agenda(37);
  std::vector<Time> times(37, Time::never());
  for (int step = 0; step < 5000; ++step) {
    const auto slot = static_cast<uint32_t>(random.below(times.size()));
    times[slot] =
        random.chance(0.3) ? Time::never() : Time(1_ns * static_cast<int64_t>(random.below(20)));
    agenda.set(slot, times[slot]);
    const auto first = std::ranges::min_element(times);
    ASSERT_EQ(agenda.first_time(), *first);
    if (*first == Time::never()) continue;
    ASSERT_EQ(agenda.first().slot, first - times.begin());
  }
}

TEST(DueTree, FindsTheNextDueItemInACircle) {
  Random random(3, Stream::kTraffic, 0);
  DueTree tree(8);
  std::vector<Time> times(8, Time::never());
  const Time now(2_ns);
  for (int step = 0; step < 5000; ++step) {
    if (step == 100) {
      tree.double_capacity();
      times.resize(16, Time::never());
    }
    const auto item = static_cast<uint32_t>(random.below(times.size()));
    tree.set(item, times[item] = Time(1_ns * static_cast<int64_t>(random.below(12))));
    ASSERT_EQ(tree.earliest(), std::ranges::min(times));
    if (tree.earliest() > now) continue;
    const auto start = static_cast<uint32_t>(random.below(times.size() + 1));
    size_t expected = start % times.size();
    while (times[expected] > now) expected = (expected + 1) % times.size();
    ASSERT_EQ(tree.next_due(start, now), expected);
  }
}

// Waits for a time of its own, then passes a token to and fro.
class Player final : public Actor {
 public:
  Player(ActorId partner, Time serve) : Actor(2), partner_(partner), serve_(serve) {
    agenda().set(1, serve);
  }

  void run_until(Time end, Outbox& outbox) override {
    while (agenda().first().time < end) {
      const auto [now, slot] = agenda().first();
      if (slot == 1 && now < serve_) {
        agenda().set(1, serve_);
        continue;
      }
      agenda().set(slot, Time::never());
      touches_.push_back(now);
      outbox.post_if(touches_.size() < 3, {partner_, 0}, now + 3_us);
    }
  }

  const std::vector<Time>& touches() const { return touches_; }

 private:
  ActorId partner_;
  Time serve_;
  std::vector<Time> touches_;
};

TEST(Engine, KeepsExactTimeAcrossHoursOfNothingAtNoCost) {
  const Time serve(7200_s + 1_ps);
  std::deque<Player> players;
  players.emplace_back(1, serve);
  for (int i = 1; i < 1000; ++i) players.emplace_back(0, Time::never());
  std::vector<Actor*> actors;
  actors.reserve(players.size());
  for (Player& player : players) actors.push_back(&player);

  Engine engine(actors, 2, 1_us);
  while (engine.next_event() != Time::never()) engine.run_window(Time::never());

  EXPECT_THAT(players[0].touches(), testing::ElementsAre(serve, serve + 6_us, serve + 12_us));
  EXPECT_THAT(players[1].touches(), testing::ElementsAre(serve + 3_us, serve + 9_us));
  EXPECT_LT(engine.visits(), 1000);
}

TEST(Engine, RefusesALookaheadOfZero) {
  EXPECT_THROW(Engine({}, 0, Duration()), std::invalid_argument);
}

}  // namespace
}  // namespace rocelab
