// A store-and-forward, output-queued switch with a shared buffer.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "core/random.h"
#include "link/node.h"
#include "link/pause_sender.h"
#include "switch/buffer.h"
#include "switch/choice_sets.h"
#include "switch/forwarding_cache.h"
#include "switch/frame_rewrite.h"
#include "switch/frames.h"
#include "switch/queue_monitor.h"
#include "switch/scheduler.h"
#include "switch/shaper.h"
#include "switch/watchdog.h"

namespace rocelab {

class Switch final : public Node {
 public:
  static constexpr uint32_t kMostBatchedPorts = 256;

  Switch(NodeId id, ShardContext& shard);

  void run(Span span, std::span<const Letter> letters) override;
  void on_routes_changed();
  void shrink_idle_queues() {
    for (Queue& queue : queues_) queue.frames.shrink_if_empty();
  }
  // Takes the settings that the scenario now gives it.
  void reconfigure(Time now);
  // A dead switch loses what it holds, and what still reaches it.
  void set_dead(bool is_dead, Time now);
  // A real frame of its own making, such as an ARP reply.
  void send_own(PortId port, const Packet& packet, Time now);

  void walk(StateWalk& walk) override;
  void after_leap(Time now) override;
  void count_skipped(PortId port, bool is_sent, uint8_t tos, FrameCount skipped) override;

  void clear_watermarks(PortId port);
  // Whether it will send something even if no frame ever reaches it.
  bool has_plans() const { return watchdog_.has_plans(); }

  const SharedBuffer& buffer() const { return buffer_; }
  const PortQos& qos_of(PortId port) const { return *buffer_.plan().ports[port].qos; }
  // Its thresholds are as they are programmed.
  Marking marking_of(PortId port, uint32_t traffic_class) const;
  // The classes that have frames, and may not send them because of a pause.
  PriorityMask held_classes(PortId port) const {
    return egress_[port].waiting & egress_[port].stopped;
  }
  void for_each_queued(
      const std::function<void(PortId egress, const Packet&, const Charge&)>& visit) const;

 private:
  friend class Batch;
  friend class Node;
  friend class PfcWatchdog;
  friend class QueueMonitor;
  friend class SwitchView;

  using Queued = QueuedFrame;
  using Queue = EgressQueue;
  using Arrivals = SwitchArrivals;

  // Masks are of classes.
  struct alignas(64) Egress {
    static constexpr uint32_t kNoQueue = ~0U;

    bool on_agenda = false;
    bool is_shaped = false;
    bool is_adaptive = false;
    PriorityMask waiting = 0;
    PriorityMask stopped = 0;
    PriorityMask policed = 0;      // RED, a shaper or the watchdog acts on these.
    PriorityMask to_announce = 0;  // These are priorities whose pause state has changed.
    Scheduler scheduler;
    PriorityMap class_of_priority{};
    Bytes queued;
    std::array<uint32_t, kPriorities> queues{};  // Indexes of queues_, made on first use.
  };
  static_assert(sizeof(Egress) == 64);

  struct Classified {
    uint8_t priority;
    uint8_t group;
    bool rewritten;

    bool operator==(const Classified&) const = default;
  };
  using Classifier = std::array<Classified, kDscpValues>;

  // All that an ordinary frame on a quiet port never touches.
  struct Detail {
    std::array<GroupCounters, kPriorities> groups{};
    std::array<ClassCounters, kPriorities> classes{};
    std::optional<Shaper> shaper;
    Scheduler::Deficits deficits{};
    PauseSender pauses;
    HeadroomOverflow overflow;
    std::map<PortId, Bytes> blame;  // The depths of the queues whose frames set off its pauses.
    std::vector<std::pair<Fill, Fill>> cleared;  // Group's and queue's, by number; or empty.
    PriorityMask ignored = 0;                    // Priorities whose pauses the watchdog overrules.
  };

  // classify.cpp: from a configuration to the tables that frames read.
  void program_ports();
  void program_port(PortId port);
  void program_queue(PortId port, uint32_t traffic_class);
  void make_queue(PortId port, uint32_t traffic_class);
  PriorityMask policed_classes(PortId port) const;

  // failure.cpp.
  void lose_queue(PortId out, uint32_t traffic_class, Time now);
  void lose_while_dead(const Packet& packet, const Charge& charge, Time now);
  void on_speed_changed(Time now) override;

  // leap.cpp.
  void walk_detail(StateWalk& walk, PortId port);

  // reconfigure.cpp.
  void review_pauses(PortId port);

  // prepare.cpp: a look at a window's frames before they are handled.
  Arrivals prepare(std::span<const Letter> letters);
  Arrivals decide_all(std::span<const Letter> letters, const auto& decide_one);
  std::span<const PortId> next_hops(const Packet& packet) const {
    return shard().fib->next_hops(id(), packet);
  }
  SprayedDecision decide_for_flow(PortId ingress, const Packet& packet);
  ForwardingDecision finish_decision(const SprayedDecision& known, uint8_t entropy) const;
  ForwardingDecision decide(PortId ingress, const Packet& packet);
  template <class Entry>
  void decide_and_cache(const Letter& letter, uint64_t key, Entry& entry);
  void prefetch_for(const Arrivals& arrivals) const;

  // configured.cpp.
  void decide_by_configs(PortId ingress, const Packet& packet, FrameHeaders frame,
                         ForwardingDecision& decision) const;
  // Returns false if the frame is to be dropped.
  bool rewrite(PortId ingress, Packet& packet, ForwardingDecision& decision, Time now);

  // switch.cpp: the path of a frame.
  Queue& queue_at(PortId port, uint32_t traffic_class) {
    return queues_[egress_[port].queues[traffic_class]];
  }
  // Null if it has never been used.
  const Queue* find_queue(PortId port, uint32_t traffic_class) const {
    const uint32_t index = egress_[port].queues[traffic_class];
    return index == Egress::kNoQueue ? nullptr : &queues_[index];
  }
  bool run_as_batch(Span span, const Arrivals& arrivals);
  void on_arrival(const Letter& letter, const ForwardingDecision& decision, Time now);
  void take_alone(const Letter& letter, const ForwardingDecision& decision, Time now);
  void adapt(ForwardingDecision& decision, Time now);
  void take_adaptively(const Letter& letter, ForwardingDecision decision, Time now);
  void on_special_arrival(const Letter& letter, ForwardingDecision decision, Time now);
  void pass_local_frame(PortId ingress, PortId out, Packet packet, ForwardingDecision decision,
                        Time now);
  void accept(PortId ingress, const Packet& packet, const ForwardingDecision& decision, Time now);
  void enqueue(PortId out, const Packet& packet, const Charge& charge, Time now);
  void on_departure(PortId out, Time now);
  void depart_at_once(PortId out, Time now);
  void dequeue(PortId out, PriorityMask ready, Time now);
  void forward(PortId out, const Packet& packet, uint32_t traffic_class, Time now);
  void forward_grown_probe(PortId out, const Packet& probe, uint32_t traffic_class, Time now);
  void count_and_send(PortId out, const Packet& packet, uint32_t traffic_class, Time now);
  void plan_departure(PortId out, Time now);  // It is inlined into the path of a frame.
  void schedule_departure(PortId out, Time now);

  // congestion.cpp: marks and drops.
  bool polices(PortId out, const Packet& packet, const Charge& charge, Time now);
  bool draws_mark(PortId out, const Charge& charge);
  void mark(PortId out, Packet& packet, uint32_t traffic_class, Time now);
  void refuse(PortId out, const Packet& packet, const Charge& charge, SharedBuffer::Verdict verdict,
              Time now);
  // A frame that finds its ingress group full may be for a queue that has next to no part in that.
  bool fills_group(PortId out, const Charge& charge) const;

  // adaptive.cpp.
  bool adapts_among(std::span<const PortId> choices) const;
  PortId least_loaded(std::span<const PortId> choices, uint32_t priority, Time now);

  // telemetry.cpp.
  void note_probe(const Packet& probe, const HopDetail& detail);
  // Returns whether there was room for the record.
  bool add_telemetry(PortId out, const Packet& packet, Time now);
  bool add_hop(Telemetry& telemetry, PortId out, Bytes sent, Bytes queued, Time now) const;

  // pfc.cpp.
  PortId deepest_fed_by(const Charge& charge, PortId out) const;
  void stop_peer(const Charge& charge, PortId out, Time now);
  void announce(PortId ingress, uint32_t group, bool stop, Time now);
  Packet make_pause_frame(PortId port, Time now);
  void on_pause_timer(PortId port, Time now);
  void on_timer(Time now) { watchdog_.on_timer(now); }
  void on_pause_change(PortId port, Time now) override;
  void on_link_restored(PortId port, Time now) override;
  void set_pause_timer(PortId port);

  Detail& detail(PortId port);
  FrameCount sent_by_class(PortId port, uint32_t traffic_class) const;

  QueueMonitor monitor_{*this};
  std::vector<Egress> egress_;
  std::vector<Queue> queues_;
  std::vector<Rate> rates_;  // The ports' own are too far apart for telemetry to read.
  ForwardingCache<ForwardingDecision> forwarding_cache_;
  const ConfiguredNetwork* network_ = nullptr;
  std::vector<uint32_t> ingress_kinds_;  // The network's, by port.
  // Ports that are alike share one, which then stays in cache.
  std::vector<Classifier> classifiers_;
  std::vector<uint16_t> classifier_of_port_;
  // Frames of these are not counted one by one: they are what the others leave of the port's total.
  uint8_t usual_group_ = 0;
  uint8_t usual_class_ = 0;
  uint32_t usual_treatment_ = 0;
  // The usual class may hold a frame that grows, or is of another group. No result depends on it.
  bool holds_strangers_ = false;
  bool is_adaptive_ = false;
  bool is_all_adaptive_ = false;
  bool notes_feeders_ = false;
  bool is_dead_ = false;
  bool rewrites_dscp_ = false;  // At some port.
  uint32_t recent_waits_ =
      0;  // Frames that had to queue, halved each turn. No result depends on it.
  SharedBuffer buffer_;
  Random random_;
  const AsicProfile& asic_;
  std::vector<std::unique_ptr<Detail>> details_;
  PfcWatchdog watchdog_{*this};
  mutable FrameRewrites rewrites_;
  // It takes the other cache's place once a sprayed frame has come. No result depends on that.
  std::optional<ForwardingCache<SprayedDecision>> sprayed_cache_;
  ChoiceSets choice_sets_;
};

}  // namespace rocelab
