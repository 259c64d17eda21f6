// Looks at a switch's congested queues at every multiple of QueueWatch::kPeriod, to find those that
// stand.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "engine/letter.h"
#include "switch/queue_watch.h"

namespace rocelab {

class Switch;

class QueueMonitor {
 public:
  explicit QueueMonitor(Switch& node) : node_(node) {}

  bool is_due_in(Span span) const { return next_look_ < span.end; }
  // In place of Switch::run(), if it is due.
  void run_with_looks(Span span, std::span<const Letter> letters);
  // The watch is open from now on, if it was not.
  QueueWatch& watch_on(PortId port, uint8_t traffic_class, Time now);
  std::vector<Overload> overloads() const;
  bool is_watching() const;
  void look_after_leap(Time now);

 private:
  void look_at_queues(Time now);
  QueueWatch::Reading read_queue(PortId port, uint8_t traffic_class, Time now);

  Time next_look_;
  Switch& node_;
  std::map<std::pair<PortId, uint8_t>, QueueWatch> watches_;  // By port and class.
};

}  // namespace rocelab
