// A store-and-forward, output-queued switch with a shared buffer.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "core/random.h"
#include "engine/ring.h"
#include "fabric/node.h"
#include "fabric/switch/buffer.h"
#include "fabric/switch/depth_histogram.h"
#include "fabric/switch/scheduler.h"

namespace rocelab {

// Lossless frames that arrived on a port and found its headroom full.
struct HeadroomOverflow {
  int64_t frames = 0;
  Bytes in_this_pause;
  Bytes in_worst_pause;
};

class Switch final : public Node {
 public:
  Switch(NodeId id, const Surroundings& around);

  void run_until(Time end, Outbox& outbox) override;

  const SharedBuffer& buffer() const { return buffer_; }
  Bytes queued_at(PortId port) const { return egress_[port].queued; }
  // Of the port's queue with the largest mean.
  DepthSummary busiest_queue(PortId port, Time start, Time end) const;
  const HeadroomOverflow& overflow_at(PortId port) const { return pfc_[port].overflow; }

 private:
  struct Queued {
    Packet packet;
    Charge charge;
  };
  static_assert(sizeof(Queued) == 32);

  struct Queue {
    Ring<Queued> frames;
    Bytes bytes;
    Bytes charged;  // In whole cells.
    DepthHistogram history;
  };

  struct Egress {
    bool on_agenda = false;
    PriorityMask waiting = 0;  // Classes.
    PriorityMask stopped = 0;  // Classes.
    PriorityMask to_announce = 0;
    Bytes queued;
    EcnCurve ecn;
    std::array<std::unique_ptr<Queue>, kPriorities> queues;  // Made when first needed.
    Scheduler scheduler;
  };

  // The sending side of PFC.
  struct Pfc {
    PriorityMask stopping = 0;
    Time refresh_at = Time::never();
    HeadroomOverflow overflow;
  };

  // switch.cpp: the path of a frame.
  void on_arrival(PortId ingress, Time now, Outbox& outbox);
  void enqueue(PortId out, const Packet& packet, const Charge& charge, Time now);
  void on_departure(PortId out, Time now, Outbox& outbox);
  Packet dequeue(PortId out, Time now);
  void forward(PortId out, Packet packet, Time now, Outbox& outbox);
  void drop(FrameCount& counter, const Packet& packet);
  void schedule_departure(PortId out, Time now);

  // telemetry.cpp.
  void note_probe(const Packet& probe, const HopDetail& detail);
  // Returns how much the frame grows.
  Bytes add_telemetry(PortId out, const Packet& packet, Time now);

  // pfc.cpp.
  void announce(PortId ingress, uint32_t group, bool stop, Time now);
  void note_overflow(const Charge& charge);
  Packet make_pause_frame(PortId port, Time now);
  void on_pause_timer(PortId port, Time now);
  void on_pause_change(PortId port, Time now) override;
  void on_link_restored(PortId port, Time now) override;
  void set_pause_timer(PortId port);

  std::vector<Egress> egress_;
  std::array<PrioritySettings, kDscpValues> classes_by_dscp_{};
  SharedBuffer buffer_;
  ScheduleRules schedule_rules_;
  Random random_;
  const AsicProfile& asic_;
  const Qos& qos_;
  std::vector<Pfc> pfc_;
};

}  // namespace rocelab
