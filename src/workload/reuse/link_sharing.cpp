#include "workload/reuse/link_sharing.h"

#include <algorithm>

namespace rocelab {

const std::vector<JobTransfer*>& LinkSharing::change(JobTransfer& transfer, bool adds) {
  neighbours_.clear();
  if (transfer.seat >= is_listed_.size()) is_listed_.resize(transfer.seat + 1);
  for (const auto& [index, time] : transfer.kind->footprint.uses) {
    if (index >= links_.size()) links_.resize(index + 1);
    Link& link = links_[index];
    const double demand = time.seconds() * transfer.demand;
    if (!adds) std::erase(link.transfers, &transfer);
    const double with_it = adds ? link.demand + demand : link.demand;
    link.demand = adds ? with_it : link.transfers.empty() ? 0 : with_it - demand;
    for (size_t at = 0; with_it >= kLeastSlowdown && at < link.transfers.size(); ++at) {
      JobTransfer* const other = link.transfers[at];
      if (!is_listed_[other->seat]) neighbours_.push_back(other);
      is_listed_[other->seat] = true;
    }
    if (adds) link.transfers.push_back(&transfer);
  }
  for (const JobTransfer* const other : neighbours_) is_listed_[other->seat] = false;
  return neighbours_;
}

double LinkSharing::slowdown_of(const JobTransfer& transfer) const {
  double most = 0;
  for (const Footprint::Use& use : transfer.kind->footprint.uses)
    most = std::max(most, links_[use.link].demand);
  return most < kLeastSlowdown ? 1 : most;
}

}  // namespace rocelab
