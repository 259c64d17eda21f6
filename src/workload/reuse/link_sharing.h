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

  struct Share {
    double slowdown = 1;
    bool is_crowded = false;  // More comes to some switch's port than it can send.
  };

  // Each returns the others that now have, or until now had, an overfull link in common with it.
  // That lasts until the next call.
  const std::vector<JobTransfer*>& add(JobTransfer& transfer) { return change(transfer, true); }
  const std::vector<JobTransfer*>& remove(JobTransfer& transfer) { return change(transfer, false); }
  bool is_beside_reused(const JobTransfer& transfer) const;
  Share share_of(const JobTransfer& transfer) const;

 private:
  struct Link {
    double demand = 0;
    double offered = 0;  // What is left of that after the transfers' own NICs have shared it out.
    std::vector<JobTransfer*> transfers;
  };
  struct Seat {
    bool is_listed = false;
    double let_out = 0;  // The share of its demand that its NICs let out.
  };

  const std::vector<JobTransfer*>& change(JobTransfer& transfer, bool adds);
  void let_out(const JobTransfer& transfer, double share);
  double share_of_nics(const JobTransfer& transfer) const;

  std::vector<Link> links_;
  std::vector<JobTransfer*> neighbours_;
  std::vector<Seat> seats_;
};

}  // namespace rocelab
