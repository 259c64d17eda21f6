#include "doca/flow/pipeline.h"

#include <gmock/gmock.h>

#include "doca/doca_error.h"

namespace rocelab::flow {
namespace {

using testing::ElementsAre;

const Target kToHost{Target::Kind::kPort, Side::kFunction};
const Target kByEntry{Target::Kind::kChangeable};
const Target kToQueue{.kind = Target::Kind::kQueues, .queues = {0}};

class Pipes : public testing::Test, public Queues {
 protected:
  void receive(uint16_t /*queue*/, const Frame& copy) override {
    copies.push_back(copy.values[kTos]);
  }

  static Pipe described(Target hit, std::vector<Term> match = {}, uint64_t capacity = 1) {
    Pipe pipe;
    pipe.capacity = capacity;
    pipe.match = std::move(match);
    pipe.hit = std::move(hit);
    return pipe;
  }
  static Pipe root(Pipe pipe) {
    pipe.is_root = true;
    return pipe;
  }
  // With one entry.
  Target add(Pipe pipe, const EntryRequest& entry = {}) {
    const uint64_t id = pipeline->add_pipe(std::move(pipe));
    last_entry = pipeline->add_entry(id, entry);
    pipeline->commit();
    return {.kind = Target::Kind::kPipe, .pipe = &pipeline->pipe(id)};
  }
  Fate run(uint64_t tos = 0) {
    frame = {.size = 100_B};
    frame.values[kTos] = tos;
    return pipeline->run(frame);
  }
  template <class Call>
  static doca_error_t code_from(Call call) {
    try {
      call();
    } catch (const DocaError& error) {
      return error.code();
    }
    return DOCA_SUCCESS;
  }

  Random random{1, Stream::kLab, 0};
  std::optional<Pipeline> pipeline{std::in_place, DocaRelease(), random, *this};
  Frame frame;
  uint64_t last_entry = 0;
  std::vector<uint64_t> copies;
};

TEST_F(Pipes, DoNothingWithoutARootOrACommittedEntry) {
  add(described(kToHost));
  EXPECT_EQ(run(), Fate::kNoRoot);
  const uint64_t id = pipeline->add_pipe(root(described(kToHost)));
  const uint64_t entry = pipeline->add_entry(id, {});
  EXPECT_EQ(run(), Fate::kMissed);
  pipeline->commit();
  EXPECT_EQ(run(), Fate::kToFunction);
  EXPECT_EQ(pipeline->entry(entry).bytes, 100_B);
  pipeline->remove_entry(entry);
  EXPECT_EQ(run(), Fate::kMissed);
}

TEST_F(Pipes, FindTheOldestEntryThatAPlainSearchWould) {
  for (int round = 0; round < 200; ++round) {
    pipeline->clear();
    std::vector<Term> terms;
    for (const Field field : {kTos, kSource, kDestinationPort}) {
      const uint64_t mask = random.below(4);
      terms.push_back({field, mask, random.below(4) & mask, random.chance(0.7)});
    }
    const uint64_t id = pipeline->add_pipe(root(described(kToHost, terms, 16)));
    const auto any_values = [&] {
      Values values{};
      for (const Term& term : terms) values[term.field] = random.below(8);
      return values;
    };
    std::map<uint64_t, Values> entries;
    for (uint64_t count = random.below(16); count > 0; --count) {
      const Values values = any_values();
      entries[pipeline->add_entry(id, {.match = values})] = values;
    }
    pipeline->commit();
    frame.values = any_values();
    const auto wanted = std::ranges::find_if(entries, [&](const auto& entry) {
      return std::ranges::all_of(terms, [&](const Term& term) {
        return (frame.values[term.field] & term.mask) ==
               (term.is_changeable ? entry.second[term.field] & term.mask : term.value);
      });
    });
    ASSERT_EQ(pipeline->run(frame), wanted == entries.end() ? Fate::kMissed : Fate::kToFunction);
    if (wanted != entries.end()) {
      ASSERT_EQ(pipeline->entry(wanted->first).packets, 1);
    }
  }
}

TEST_F(Pipes, RewriteTheWholeByteUnlessMasked) {
  for (const auto& [mask, result] : {std::pair(0xffU, 0x03U), {0x03U, 0x6bU}}) {
    pipeline->clear();
    Pipe pipe = root(described(kToHost));
    pipe.actions = {{{kTos, mask, 0, true}}};
    EntryRequest entry;
    entry.writes[kTos] = 3;
    add(pipe, entry);
    run(0x6a);
    EXPECT_EQ(frame.values[kTos], result);
  }
}

TEST_F(Pipes, SampleByTheRandomField) {
  Pipe sample = root(described(add(described(kToHost)), {{kRandom, 7, 0, false}}));
  const uint64_t hits = last_entry;
  sample.miss = add(described(kToHost));
  add(sample);
  for (int turn = 0; turn < 80'000; ++turn) ASSERT_EQ(run(), Fate::kToFunction);
  EXPECT_NEAR(static_cast<double>(pipeline->entry(hits).packets), 10'000, 300);
}

TEST_F(Pipes, FloodToEveryEntryAndKeepTheirRewritesApart) {
  Pipe marking = described(kToQueue);
  marking.actions = {{{kTos, 0xff, 9, false}}};
  Pipe flood = described(kByEntry, {}, 4);
  flood.choice = Choice::kFlooding;
  const uint64_t id = pipeline->add_pipe(flood);
  uint64_t index = 0;
  for (const Target& target : {add(marking), kToHost, kToQueue})
    pipeline->add_entry(id, {.index = index++, .target = target});
  add(root(described({.kind = Target::Kind::kPipe, .pipe = &pipeline->pipe(id)})));
  EXPECT_EQ(run(2), Fate::kToFunction);
  EXPECT_EQ(frame.values[kTos], 2U);
  EXPECT_THAT(copies, ElementsAre(9, 2));
}

TEST_F(Pipes, MirrorAfterTheRewriteWithEachReleasesTrap) {
  const auto mirrored = [&](DocaRelease release, bool has_forward) {
    pipeline.emplace(release, random, *this);
    pipeline->set_mirror(1, {.targets = {add(described(kToQueue))}, .has_forward = has_forward});
    pipeline->bind_mirror(1);
    Pipe pipe = root(described(kToHost));
    pipe.actions = {{{kTos, 0xff, 3, false}}};
    pipe.mirror.value = 1;
    add(pipe);
    return run(2);
  };
  EXPECT_EQ(mirrored({2, 9}, false), Fate::kToFunction);
  EXPECT_EQ(mirrored({2, 7}, true), Fate::kToFunction);
  EXPECT_EQ(mirrored({2, 7}, false), Fate::kSwallowed);
  EXPECT_THAT(copies, ElementsAre(3, 3, 3));
  EXPECT_EQ(code_from([&] { mirrored({2, 9}, true); }), DOCA_ERROR_INVALID_VALUE);
  EXPECT_EQ(code_from([&] { pipeline->set_mirror(2, {{kToQueue}}); }), DOCA_ERROR_INVALID_VALUE);
}

TEST_F(Pipes, EndALoopEvenOfFloods) {
  Pipe flood = described(kByEntry, {}, 2);
  flood.choice = Choice::kFlooding;
  const uint64_t id = pipeline->add_pipe(flood);
  const Target itself{.kind = Target::Kind::kPipe, .pipe = &pipeline->pipe(id)};
  for (const uint64_t index : {0U, 1U}) pipeline->add_entry(id, {.index = index, .target = itself});
  add(root(described(itself)));
  EXPECT_EQ(run(), Fate::kLooped);
}

TEST_F(Pipes, AreRefusedAsOnACard) {
  const Target inner = add(described(kToHost));
  const Target first = add(root(described(inner)));
  EXPECT_EQ(code_from([&] { add(root(described(kToHost))); }), DOCA_ERROR_ALREADY_EXIST);
  EXPECT_EQ(code_from([&] { add(described(first)); }), DOCA_ERROR_INVALID_VALUE);
  EXPECT_EQ(code_from([&] { pipeline->add_entry(1, {}); }), DOCA_ERROR_FULL);
  EXPECT_EQ(code_from([&] { pipeline->remove_pipe(1); }), DOCA_ERROR_IN_USE);
  Pipe both = described(kToHost, {{kRandom, 1, 0, false}});
  both.actions = {{{kTos, 0xff, 3, false}}};
  EXPECT_EQ(code_from([&] { add(both); }), DOCA_ERROR_NOT_SUPPORTED);
  Pipe odd = described(kToHost, {}, 3);
  odd.choice = Choice::kFlooding;
  EXPECT_EQ(code_from([&] { add(odd); }), DOCA_ERROR_INVALID_VALUE);
  EXPECT_EQ(run(), Fate::kToFunction);
}

}  // namespace
}  // namespace rocelab::flow
