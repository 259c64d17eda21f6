// A frame's way through a pipeline.
#include <algorithm>

#include "doca/flow/pipeline.h"

namespace rocelab::flow {
namespace {

bool is_delivery(Fate fate) { return fate <= Fate::kToFunction; }

void act(Entry& entry, Frame& frame) {
  ++entry.packets;
  entry.bytes += frame.size;
  for (const Term& term : entry.writes) {
    uint64_t& value = frame.values[term.field];
    const uint64_t written = (value & ~term.mask) | term.value;
    if (std::exchange(value, written) != written) frame.rewritten |= only(term.field);
  }
}

bool has_key(const Entry& entry, const Pipe& pipe, const Frame& frame) {
  auto wanted = entry.key.begin();
  return std::ranges::all_of(pipe.match, [&](const Term& term) {
    return !term.is_changeable || (frame.values[term.field] & term.mask) == *wanted++;
  });
}

// Of several copies of a frame, only the first that is delivered goes on.
class FirstDelivery {
 public:
  void add(Fate fate, const Frame& frame) {
    if (fate_ && (is_delivery(*fate_) || !is_delivery(fate))) return;
    fate_ = fate;
    frame_ = frame;
  }
  Fate result(Frame& frame) const {
    frame = frame_;
    return fate_.value_or(Fate::kMissed);
  }

 private:
  std::optional<Fate> fate_;
  Frame frame_;
};

}  // namespace

[[gnu::always_inline]] inline Entry* Pipeline::look_up(Pipe& pipe, Frame& frame) {
  uint64_t order = 0;
  for (const Term& term : pipe.match) {
    const uint64_t value = frame.values[term.field] & term.mask;
    if (term.is_changeable) {
      order = hashed(order, value);
    } else if (value != term.value) {
      return nullptr;
    }
  }
  for (auto at = std::ranges::lower_bound(pipe.live, order, {}, &Entry::order);
       at != pipe.live.end() && (*at)->order == order; ++at) {
    // The hash of one value tells it from every other.
    if ((*at)->key.size() <= 1 || has_key(**at, pipe, frame)) return *at;
  }
  return nullptr;
}

Entry* Pipeline::choose(Pipe& pipe, Frame& frame) {
  uint64_t index = pipe.choice == Choice::kRandom ? random_.next() : pipe.turn++;
  if (pipe.choice == Choice::kHash) {
    index = 0;
    for (const Term& term : pipe.match) index = hashed(index, frame.values[term.field] & term.mask);
    index >>= 32U;
  }
  index &= pipe.capacity - 1;
  const auto at = std::ranges::lower_bound(pipe.live, index, {}, &Entry::order);
  return at != pipe.live.end() && (*at)->order == index ? *at : nullptr;
}

Fate Pipeline::follow(const Target* target, Frame& frame, int& steps) {
  while (target->kind == Target::Kind::kPipe) {
    Pipe& pipe = *target->pipe;
    last_ = &pipe;
    if (--steps < 0) return Fate::kLooped;
    if (pipe.choice == Choice::kFlooding && !pipe.live.empty()) return flood(pipe, frame, steps);
    // A card does not promise the same number to the next pipe.
    if ((pipe.matched & only(kRandom)) != 0) frame.values[kRandom] = random_.next() >> 48U;
    Entry* const entry = pipe.choice == Choice::kMatch ? look_up(pipe, frame) : choose(pipe, frame);
    if (entry == nullptr) {
      if (pipe.miss.kind != Target::Kind::kPipe) return Fate::kMissed;
      target = &pipe.miss;
      continue;
    }
    act(*entry, frame);
    if (entry->mirror != nullptr) return leave_with_copies(*entry, frame, steps);
    target = &entry->target;
  }
  switch (target->kind) {
    case Target::Kind::kPort:
      return target->side == Side::kWire ? Fate::kToWire : Fate::kToFunction;
    case Target::Kind::kQueues:
      queues_.receive(target->queues[frame.spread % target->queues.size()], frame);
      return Fate::kQueued;
    case Target::Kind::kDrop:
      return Fate::kDropped;
    default:
      return Fate::kNullForward;
  }
}

Fate Pipeline::flood(const Pipe& pipe, Frame& frame, int& steps) {
  if (steps <= 0) return Fate::kLooped;
  FirstDelivery first;
  for (Entry* const entry : pipe.live) {
    if (--steps < 0) break;
    Frame copy = frame;
    act(*entry, copy);
    first.add(leave_with_copies(*entry, copy, steps), copy);
  }
  return first.result(frame);
}

// A mirror's copies are taken after the entry's rewrite.
Fate Pipeline::leave_with_copies(const Entry& entry, Frame& frame, int& steps) {
  if (entry.mirror == nullptr) return follow(&entry.target, frame, steps);
  FirstDelivery first;
  Frame copy = frame;
  first.add(entry.mirror->swallows ? Fate::kSwallowed : follow(&entry.target, copy, steps), copy);
  const Pipe* const decided_in = last_;
  for (const Target& target : entry.mirror->targets) {
    copy = frame;
    first.add(follow(&target, copy, steps), copy);
  }
  last_ = decided_in;
  return first.result(frame);
}

const std::string& Pipeline::last_pipe() const {
  static const std::string kNone;
  return last_ == nullptr ? kNone : last_->name;
}

}  // namespace rocelab::flow
