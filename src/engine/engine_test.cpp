#include "engine/engine.h"

#include <deque>

#include "core/random.h"
#include "engine/ring.h"
#include "support/trial.h"

namespace rocelab {
namespace {

TEST(Ring, BehavesAsAQueueWhileItGrowsAndWraps) {
  Random random(test_seed(1), Stream::kTraffic, 0);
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
  Random random(test_seed(2), Stream::kTraffic, 0);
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
  Random random(test_seed(3), Stream::kTraffic, 0);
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

TEST(Sorter, AgreesWithAPlainSortHoweverLettersBunch) {
  Random random(test_seed(4), Stream::kTraffic, 0);
  Sorter sorter;
  for (int round = 0; round < 500; ++round) {
    const auto below = [&](int64_t most) {
      return static_cast<int64_t>(random.below(static_cast<uint64_t>(most)));
    };
    // Some windows lie across the time at which stamps wrap.
    const Time start(1_ps * ((int64_t{1} << (64 - kInletBits)) - below(3000)));
    const Span span{start, start + 1_ps * (1 + below(2000))};
    const int64_t spread = round % 3 == 0 ? 2 : 3000;
    std::vector<Letter> letters(random.below(300));
    std::vector<std::pair<Time, uint32_t>> due;
    for (uint32_t inlet = 0; inlet < letters.size(); ++inlet) {
      const Time time = start + 1_ps * below(spread);
      letters[letters.size() - 1 - inlet].stamp = stamp_of(time, inlet);
      if (time < span.end) due.emplace_back(time, inlet);
    }
    std::ranges::sort(due);
    const Sorter::Sorted sorted = sorter.sort(letters, span);
    std::vector<std::pair<Time, uint32_t>> found;
    for (const Letter& letter : sorted.due) found.emplace_back(letter.time(start), letter.inlet());
    ASSERT_EQ(found, due);
    ASSERT_EQ(sorted.later.size(), letters.size() - due.size());
    for (const Letter& letter : sorted.later) ASSERT_GE(letter.time(start), span.end);
  }
}

TEST(KeySorter, AgreesWithAPlainSortWithVectorsAndWithout) {
  Random random(test_seed(5), Stream::kTraffic, 0);
  for (const bool uses_vectors : {false, KeySorter::has_vectors()}) {
    KeySorter sorter(uses_vectors);
    for (uint64_t round = 0; round < 300; ++round) {
      // From one bunch of them all, to about one in each bucket.
      const uint64_t bunches = 1 + random.below(round + 1);
      std::vector<uint64_t> keys(random.below(200));
      for (uint64_t& key : keys) key = random.below(bunches) << 20U | random.below(50);
      const std::span<const uint64_t> sorted = sorter.sort(keys, bunches << 20U);
      std::ranges::sort(keys);
      ASSERT_TRUE(std::ranges::equal(sorted, keys)) << round;
      ASSERT_EQ(*std::to_address(sorted.end()), UINT64_MAX);
    }
  }
}

// Waits for a time of its own, serves some tokens, and passes on each token that it gets.
class Player final : public Actor {
 public:
  struct Token {
    int64_t passes_left;
    Time arrival;
    uint64_t inlet;
  };
  struct Partner {
    Address address;
    uint32_t inlet;
    Duration flight;
    Time last_sent{};
  };

  Player(Time serve, int tokens, int64_t passes)
      : Actor(1), serve_(serve), tokens_(tokens), passes_(passes) {
    agenda().set(0, serve);
  }

  void add_partner(const Partner& partner) { partners_.push_back(partner); }

  void run(Span span, std::span<const Letter> letters) override {
    merge(
        span, letters,
        [&](const Letter& letter, Time now) {
          const auto& token = letter.as<Token>();
          EXPECT_TRUE(token.arrival == now && token.inlet == letter.inlet());
          touches_.emplace_back(now, letter.inlet());
          pass(token.passes_left, now);
        },
        [&](uint32_t slot, Time now) {
          agenda().set(slot, now < serve_ ? serve_ : Time::never());
          for (int token = 0; now == serve_ && token < tokens_; ++token) pass(passes_, now);
        });
  }

  const std::vector<std::pair<Time, uint32_t>>& touches() const { return touches_; }

 private:
  void pass(int64_t passes_left, Time now) {
    if (passes_left == 0) return;
    Partner& to = partners_[turn_++ % partners_.size()];
    to.last_sent = std::max(now, to.last_sent + 10_ns);
    const Time arrival = to.last_sent + to.flight;
    to.address.inbox->post(arrival, to.address.inlet, Token{passes_left - 1, arrival, to.inlet});
  }

  Time serve_;
  int tokens_;
  int64_t passes_;
  size_t turn_ = 0;
  std::vector<Partner> partners_;
  std::vector<std::pair<Time, uint32_t>> touches_;
};

void run_out(Engine& engine) {
  while (engine.next_event() != Time::never()) engine.run_window(Time::never());
}

TEST(Engine, KeepsExactTimeAcrossHoursOfNothingAtNoCost) {
  const Time serve(7200_s + 1_ps);
  std::deque<Player> players;
  Engine engine(std::vector<uint32_t>(1000), {{1_us, 1_us}});
  for (ActorId id = 0; id < 1000; ++id)
    engine.add(id, players.emplace_back(id == 0 ? serve : Time::never(), 1, 3), 1);
  for (const ActorId id : {0U, 1U})
    players[id].add_partner({engine.address_of(id, 1 - id, 0), 0, 3_us});
  run_out(engine);

  using testing::Key;
  EXPECT_THAT(players[0].touches(), testing::ElementsAre(Key(serve + 6_us)));
  EXPECT_THAT(players[1].touches(), testing::ElementsAre(Key(serve + 3_us), Key(serve + 9_us)));
  EXPECT_LT(engine.visits(), 1000);
}

// Player 0 is the hub of a wheel. Its spokes are from one to 500 turns long.
constexpr ActorId kPlayers = 12;

std::deque<Player> play_on_a_wheel(uint32_t shards, const Lookahead& lookahead) {
  std::vector<uint32_t> shard_of(kPlayers);
  for (ActorId id = 0; id < kPlayers; ++id) shard_of[id] = id % shards;
  Engine engine(shard_of, lookahead);
  engine.share_every_turn();
  std::deque<Player> players;
  for (ActorId id = 0; id < kPlayers; ++id)
    engine.add(id, players.emplace_back(Time(700_ns * id), 30, 20), id == 0 ? kPlayers : 1);
  for (ActorId id = 1; id < kPlayers; ++id) {
    const Duration flight = id < 9 ? 500_ns * (id + 1) : 50_us * (id - 1);
    players[0].add_partner({engine.address_of(0, id, 0), 0, flight + 700_ns});
    players[id].add_partner({engine.address_of(id, 0, id), id, flight});
  }
  run_out(engine);
  return players;
}

TEST(Engine, DeliversEveryLetterInOrderOverShortAndLongLinksOnAnyThreads) {
  const Lookahead together{{1_us, 1_us}};
  Lookahead leapfrog{{1_us, 1700_ns}, std::vector<uint8_t>(kPlayers, 1)};
  leapfrog.side_of[0] = 0;
  const std::deque<Player> alone = play_on_a_wheel(1, together);
  size_t touches = 0;
  for (const Player& player : alone) {
    EXPECT_TRUE(std::ranges::is_sorted(player.touches()));
    touches += player.touches().size();
  }
  EXPECT_EQ(touches, 12 * 30 * 20);
  for (const uint32_t shards : {1U, 2U, 3U, 8U}) {
    for (const Lookahead& lookahead : {together, leapfrog}) {
      EXPECT_TRUE(std::ranges::equal(play_on_a_wheel(shards, lookahead), alone, {},
                                     &Player::touches, &Player::touches));
    }
  }
}

TEST(Engine, TwoSidesTakeLongerTurnsAndDrawLevelAtEachWindowsEnd) {
  const auto visits_with = [](const Lookahead& lookahead) {
    std::deque<Player> players;
    Engine engine({0, 0}, lookahead);
    for (const ActorId id : {0U, 1U}) engine.add(id, players.emplace_back(Time(), 200, 100), 1);
    players[0].add_partner({engine.address_of(0, 1, 0), 0, 1_us});
    players[1].add_partner({engine.address_of(1, 0, 0), 0, 500_ns});
    while (engine.next_event() != Time::never()) {
      engine.run_window(Time::never());
      EXPECT_GE(engine.next_event(), engine.now());
      for (const Player& player : players)
        EXPECT_TRUE(player.touches().empty() || player.touches().back().first < engine.now());
    }
    return static_cast<double>(engine.visits());
  };
  EXPECT_LT(visits_with({{500_ns, 1_us}, {0, 1}}), 0.4 * visits_with({{500_ns, 500_ns}}));
}

TEST(Engine, RefusesALookaheadOfZero) { EXPECT_THROW(Engine({}, {}), std::invalid_argument); }

TEST(Ring, ShrinkingLosesNothing) {
  Ring<int> ring;
  for (int round = 0; round < 2; ++round) {
    for (int i = 0; i < 100; ++i) ring.push(i);
    for (int i = 0; i < 100; ++i) {
      ring.shrink_if_empty();
      ASSERT_EQ(ring.front(), i);
      ring.pop();
    }
    ring.shrink_if_empty();
    EXPECT_TRUE(ring.empty());
  }
}

}  // namespace
}  // namespace rocelab
