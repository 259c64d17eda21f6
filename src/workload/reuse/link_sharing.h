// Which transfers are on which links, and how much each is slowed by the rest. A link that is asked
// for more than it has slows all that are on it in proportion.
#pragma once

#include <vector>

#include "workload/reuse/transfer.h"

namespace rocelab {

class LinkSharing {
 public:
  // Less than this is within what samples show of themselves.
  static constexpr double kLeastSlowdown = 1.05;

  // Each returns the others that now have, or until now had, a crowded link in common with it.
  // That lasts until the next call.
  const std::vector<JobTransfer*>& add(JobTransfer& transfer) { return change(transfer, true); }
  const std::vector<JobTransfer*>& remove(JobTransfer& transfer) { return change(transfer, false); }
  double slowdown_of(const JobTransfer& transfer) const;

 private:
  struct Link {
    double demand = 0;
    std::vector<JobTransfer*> transfers;
  };

  const std::vector<JobTransfer*>& change(JobTransfer& transfer, bool adds);

  std::vector<Link> links_;
  std::vector<JobTransfer*> neighbours_;
  std::vector<bool> is_listed_;  // By seat.
};

}  // namespace rocelab
