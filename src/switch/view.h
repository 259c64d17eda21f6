// Reads a switch's settings and counters. It is all that code outside the model sees of one.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/timeline.h"
#include "link/node.h"
#include "results/congestion.h"
#include "switch/buffer_plan.h"

namespace rocelab {

class Switch;
struct Charge;

class SwitchView {
 public:
  explicit SwitchView(const Switch& node) : node_(node) {}

  const Node& node() const;
  const BufferPlan& plan() const;
  const PortQos& qos_of(PortId port) const { return *plan().ports[port].qos; }
  // Its thresholds are as they are programmed.
  Marking marking_of(PortId port, uint32_t traffic_class) const;
  // The classes whose pauses the watchdog is ignoring.
  PriorityMask overruled_classes(PortId port) const;
  Bytes queued_at(PortId port) const;
  // Whether every account of its buffer is at zero.
  bool is_empty() const;
  Bytes buffer_used() const;
  // The sum of its queues' depths over all time so far.
  double queued_byte_seconds(Time now) const;
  void for_each_queued(
      const std::function<void(PortId egress, const Packet&, const Charge&)>& visit) const;

  // The first has a row for each number that has seen any use, and the second for all eight.
  std::vector<QosCounters> qos_counters(PortId port, Time now) const;
  std::vector<QosCounters> all_counters(PortId port, Time now) const;
  BufferUsage group_usage(PortId port, uint32_t group) const;
  BufferUsage queue_usage(PortId port, uint32_t traffic_class) const;
  // A pool's watermark is read whenever one of its regions sets its own.
  BufferUsage pool_usage(uint32_t pool, bool is_ingress) const;
  HeadroomOverflow overflow_at(PortId port) const;
  // The egress port whose queue was most to blame for the pauses that this port sent.
  std::optional<PortId> cause_of_pauses(PortId port) const;

  // The depth of the port's queue that has the largest mean.
  DepthSummary busiest_queue(PortId port, Time start, Time end) const;
  // These two are for a queue that has been used, while time series are kept.
  Timeline depth_timeline(PortId port, uint32_t traffic_class, Time end) const;
  std::vector<Feeder> feeders_of(PortId port, uint32_t traffic_class) const;
  // For each queue that was overloaded for longer than a burst explains, the longest such time.
  std::vector<Overload> overloads() const;

 private:
  const Switch& node_;
};

}  // namespace rocelab
