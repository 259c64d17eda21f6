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
  const std::vector<Transfer*>& add(Transfer& transfer) { return change(transfer, true); }
  const std::vector<Transfer*>& remove(Transfer& transfer) { return change(transfer, false); }
  double slowdown_of(const Transfer& transfer) const;

 private:
  struct Link {
    double demand = 0;
    std::vector<Transfer*> transfers;
  };

  const std::vector<Transfer*>& change(Transfer& transfer, bool adds);

  std::vector<Link> links_;
  std::vector<Transfer*> neighbours_;
  std::vector<bool> is_listed_;  // By seat.
};

}  // namespace rocelab
