// How a job's sends, receives and collectives become messages on queue pairs.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "transport/application.h"
#include "workload/graph/nvlink.h"
#include "workload/graph/task.h"
#include "workload/graph/transfer_load.h"

namespace rocelab {

// What a server offers its carrier.
class CarrierHost {
 public:
  virtual ~CarrierHost() = default;

  // The task ends at this time, which may lie ahead. No call to the carrier comes of it meanwhile.
  virtual void finish(RankTask& task, Time at) = 0;
  // Of one of its own ranks. Other jobs on that GPU share it.
  virtual Nvlink& nvlink_of(uint32_t rank) = 0;
  // The payload that it has sent.
  virtual JobBytes& bytes() = 0;
};

// One server's part. It numbers flows from its job's first, and hears of an end of one by the index
// that its plan gave.
//
// A collective must not end on a rank before all whose data it needs have begun it. When a server's
// last task has ended, its queue pairs are closed, so it must have posted all that others need.
class Carrier : public Application {
 public:
  virtual void begin(Verbs& verbs, RankTask& task, Time now) = 0;
};

struct JobFlow {
  struct End {
    uint32_t server = 0;
    uint32_t index = 0;
  };

  FlowSpec spec;
  End source{};
  End destination{};
  uint32_t group = 0;  // That it works for.
};

// A job's queue pairs. It never changes, so the job can be run again on another network.
class CarrierPlan {
 public:
  virtual ~CarrierPlan() = default;

  // One for each server. They must not outlive the plan.
  virtual std::vector<std::unique_ptr<Carrier>> make_carriers(
      std::span<CarrierHost* const> servers) const = 0;
  // Only a plan whose transfers' times are reused needs it. The task is a send between servers, or
  // any member's part in a collective that spans several.
  virtual TransferLoad load_of(const RankTask& /*task*/) const { return {}; }

  // Their starts and source ports are left to the workload.
  std::vector<JobFlow> flows;
};

// One that is open for as long as its job runs. `message` is the usual size of its messages.
inline FlowSpec lasting_flow(NicPlace from, NicPlace to, Bytes message) {
  FlowSpec spec;
  spec.source = from.host;
  spec.source_nic = from.port;
  spec.destination = to.host;
  spec.destination_nic = to.port;
  spec.size = kEndless;
  spec.chunk = message;
  spec.is_lasting = true;
  return spec;
}

}  // namespace rocelab
