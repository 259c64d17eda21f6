// Sorts transfers into kinds, and finds for each kind a pace to start from.
#pragma once

#include <list>

#include "workload/graph/job_run.h"
#include "workload/reuse/transfer.h"

namespace rocelab {

// What reuse needs to know of the network, and tells it.
class ReusedNetwork {
 public:
  virtual ~ReusedNetwork() = default;

  // It grows whenever the network changes, and all that was learnt is then forgotten.
  virtual uint64_t epoch() const { return 0; }
  virtual Time next_change() const { return Time::never(); }
  virtual Footprint footprint_of(const TransferLoad& load, FlowId first_flow) = 0;
  // So much of a transfer is over, with or without packets.
  virtual void on_over(const JobTransfer& /*transfer*/, double /*share*/, Time /*end*/) {}
};

// Some parties to these can be done before others have begun, which the reckoning cannot follow.
bool ends_early(const GraphJob& job, const Operation& operation);

class TransferKinds {
 public:
  explicit TransferKinds(ReusedNetwork& network) : network_(network) {}

  // The task is a send or a part in a collective. The kind lasts as long as this does.
  // `tolerance` is the time by which the job's step may be wrong.
  TransferKind& kind_for(TransferLane& lane, const JobRun& run, const RankTask& task,
                         Duration tolerance);
  // That of the first kind with a like footprint. This one must have a pace of its own.
  const std::shared_ptr<TransferPace>& pace_of_kin(const TransferKind& kind);

 private:
  using KinKey =
      std::tuple<const JobRun*, uint64_t, uint64_t, size_t, std::vector<std::pair<Duration, bool>>>;

  TransferKind& new_kind(const JobRun& run, const RankTask& task, Duration tolerance);

  ReusedNetwork& network_;
  std::list<TransferKind> kinds_;
  std::map<KinKey, std::shared_ptr<TransferPace>> paces_;
};

}  // namespace rocelab
