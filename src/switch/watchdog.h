// The PFC watchdog. Once a queue has been held by one pause through enough polls, its pauses are
// ignored and what comes for it is dropped, until the peer has sent none for a while.
//
// Polls fall on multiples of the interval, but only while some watched priority is paused.
#pragma once

#include "scenario/qos.h"
#include "scenario/topology.h"

namespace rocelab {

class Switch;

class PfcWatchdog {
 public:
  explicit PfcWatchdog(Switch& node) : node_(node) {}

  // After a port's pauses have changed.
  void arm(PortId port, Time now);
  void on_timer(Time now);
  // The classes whose pauses it is ignoring.
  PriorityMask overruled_classes(PortId port) const;
  // Whether it is timing a held queue, or some queue is waiting only for its shaper.
  bool has_plans() const;
  Time next_poll() const { return next_poll_; }

 private:
  // Returns whether the port needs another poll.
  bool poll(PortId port, Time now);

  Switch& node_;
  Time next_poll_ = Time::never();
};

}  // namespace rocelab
