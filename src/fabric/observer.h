// Lets a run record detail that the fabric does not keep. Calls for one node come in time order.
#pragma once

#include "core/units.h"
#include "scenario/topology.h"

namespace rocelab {

class PauseObserver {
 public:
  virtual ~PauseObserver() = default;
  virtual void on_pause_frame(LinkEnd receiver, Time now, bool stops) = 0;
};

class QueueObserver {
 public:
  virtual ~QueueObserver() = default;
  // `queued` is the new total of the port's egress queues.
  virtual void on_queue_change(LinkEnd port, Time now, Bytes queued) = 0;
};

struct Observers {
  PauseObserver* pauses = nullptr;
  QueueObserver* queues = nullptr;
};

}  // namespace rocelab
