// A switch's state has usually left the nearer caches since its last window. Handling frames one by
// one would wait for each miss in turn, and mispredict a branch behind most. These loops carry
// nothing from one turn to the next, so their misses overlap. Large fabrics take 14% longer without
// the prefetches.
#include "switch/switch.h"

namespace rocelab {

SprayedDecision Switch::decide_for_flow(PortId ingress, const Packet& packet) {
  using enum ForwardingDecision::Kind;
  Classified classified = classifiers_[classifier_of_port_[ingress]][dscp_of(packet.tos)];
  if (packet.is_real()) {
    const LinkEnd sender = shard().scenario.topology.far_end({id(), ingress});
    classified.priority =
        qos_of(ingress).priority_of(dscp_of(packet.tos), shard().outside->pcp_of(sender, packet));
    classified.group = qos_of(ingress).group_of_priority[classified.priority];
  }
  SprayedDecision known{{0, classified.priority, classified.group, 0, kUnrouted}, {}};
  ForwardingDecision& decision = known.decision;
  if (packet.kind == PacketKind::kPause || packet.kind == PacketKind::kRealLocal) return known;
  if (network_ != nullptr) {
    if (const auto frame = shard().fib->headers_of(packet, shard().flows[packet.flow])) {
      decide_by_configs(ingress, packet, *frame, decision);
      return known;
    }
  }
  const auto choices = next_hops(packet);
  if (choices.empty()) return known;
  decision.kind = classified.rewritten || packet.kind == PacketKind::kProbe ? kAltered : kPlain;
  if (choices.size() == 1) {
    decision.out = choices[0];
    decision.traffic_class = egress_[decision.out].class_of_priority[classified.priority];
    return known;
  }
  decision.out = choice_sets_.index_of(choices);
  if (is_adaptive_ && packet.kind == PacketKind::kData && adapts_among(choices)) {
    decision.kind = kAdaptive;
    return known;
  }
  const FlowSpec& flow = shard().flows[packet.flow];
  const FlowKey key = FlowKey::of(flow, packet.is_reply());
  return {
      decision, {key, id()}, key.ports, key.ports ^ FlowKey::of(flow, packet.is_reply(), 1).ports};
}

inline ForwardingDecision Switch::finish_decision(const SprayedDecision& known,
                                                  uint8_t entropy) const {
  if (known.entropy_bit == 0) return known.decision;
  const std::span<const PortId> choices = choice_sets_[known.decision.out];
  const uint32_t hash = known.addresses.with_ports(known.ports ^ entropy * known.entropy_bit);
  ForwardingDecision decision = known.decision;
  decision.out = choices[hash % static_cast<uint32_t>(choices.size())];
  decision.traffic_class = egress_[decision.out].class_of_priority[decision.priority];
  return decision;
}

ForwardingDecision Switch::decide(PortId ingress, const Packet& packet) {
  return finish_decision(decide_for_flow(ingress, packet), packet.entropy);
}

template <class Entry>
[[gnu::noinline]] void Switch::decide_and_cache(const Letter& letter, uint64_t key, Entry& entry) {
  const auto& packet = letter.as<Packet>();
  entry.key = classifiers_.size() <= kMostCachedClassifiers ? key : Entry().key;
  if constexpr (std::is_same_v<decltype(entry.decision), SprayedDecision>) {
    sprayed_cache_->note_miss();
    entry.decision = decide_for_flow(letter.inlet(), packet);
  } else {
    forwarding_cache_.note_miss();
    entry.decision = decide(letter.inlet(), packet);
    if (packet.has(Packet::kUnordered) && packet.entropy != 0 && !sprayed_cache_)
      sprayed_cache_.emplace(port_count());
  }
}

[[gnu::noinline]] Switch::Arrivals Switch::decide_all(std::span<const Letter> letters,
                                                      const auto& decide_one) {
  const uint16_t* const classifier_of_port = classifier_of_port_.data();
  FrameCount* const received = received_counts();
  const uint32_t usual = usual_treatment_;
  const auto own = decide_one;
  ForwardingDecision* next = shard().decisions.data();
  Arrivals arrivals{letters, next, {}};
  Bytes size;
  uint32_t flags = 0;
  for (const Letter& letter : letters) {
    const PortId ingress = letter.inlet();
    const ForwardingDecision& decision = *next++ = own(letter, classifier_of_port[ingress]);
    const auto& packet = letter.as<Packet>();
    received[ingress].add(packet);
    size += packet.size();
    flags |= packet.flags;
    if (decision.treatment() == usual) [[likely]]
      continue;
    arrivals.are_all_usual = false;
    if (decision.group != usual_group_ && packet.kind != PacketKind::kPause)
      detail(ingress).groups[decision.group].received.add(packet);
  }
  arrivals.size = size;
  arrivals.collect_hops = (flags & Packet::kCollectsHops) != 0;
  return arrivals;
}

Switch::Arrivals Switch::prepare(std::span<const Letter> letters) {
  std::vector<ForwardingDecision>& decisions = shard().decisions;
  if (decisions.size() < letters.size()) decisions.resize(2 * letters.size());
  const auto find = [this](auto view, uint64_t key, const Letter& letter) -> decltype(auto) {
    return view.find(key, [&](auto& entry) { decide_and_cache(letter, key, entry); });
  };
  const size_t count = letters.size();
  using Cache = ForwardingCache<ForwardingDecision>;
  if (network_ != nullptr) {
    return decide_all(letters, [=, this, view = forwarding_cache_.view_for(count)](
                                   const Letter& letter, uint32_t classifier) {
      const uint32_t kind = ingress_kinds_[letter.inlet()];
      return find(view, Cache::with_context(Cache::key_of(letter, classifier), letter, kind),
                  letter);
    });
  }
  if (sprayed_cache_) {
    return decide_all(letters, [=, this, view = sprayed_cache_->view_for(count)](
                                   const Letter& letter, uint32_t classifier) {
      const uint64_t key = ForwardingCache<SprayedDecision>::key_of(letter, classifier);
      return finish_decision(find(view, key, letter), letter.as<Packet>().entropy);
    });
  }
  return decide_all(letters, [=, view = forwarding_cache_.view_for(count)](const Letter& letter,
                                                                           uint32_t classifier) {
    return find(view, Cache::key_of(letter, classifier), letter);
  });
}

void Switch::prefetch_for(const Arrivals& arrivals) const {
  const size_t count = arrivals.letters.size();
  // Where each port has many frames, few of those miss.
  for (size_t i = 0; count < size_t{4} * port_count() && i < count; ++i) {
    const ForwardingDecision& decision = arrivals.decisions[i];
    if (decision.kind >= ForwardingDecision::Kind::kRewritten) continue;
    fetch_soon(&egress_[decision.out]);
    fetch_soon(&wire(decision.out));
  }
  for (size_t i = 0; arrivals.collect_hops && i < count; ++i) {
    const auto& packet = arrivals.letters[i].as<Packet>();
    if (packet.has(Packet::kCollectsHops)) shard().records.prefetch(packet);
  }
  // Most of a large switch's queues may be idle, and then are not worth a look.
  if (buffer_.holds_nothing() || queues_.size() >= 4 * count + 32) return;
  for (const Queue& queue : queues_) {
    if (!queue.frames.empty()) queue.history.prefetch(queue.bytes);
  }
}

}  // namespace rocelab
