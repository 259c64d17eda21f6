#include "workload/reuse/link_sharing.h"

#include <algorithm>
#include <utility>

namespace rocelab {

const std::vector<JobTransfer*>& LinkSharing::change(JobTransfer& transfer, bool adds) {
  neighbours_.clear();
  if (transfer.seat >= seats_.size()) seats_.resize(transfer.seat + 1);
  for (const Footprint::Use& use : transfer.kind->footprint.uses) {
    if (use.link >= links_.size()) links_.resize(use.link + 1);
    Link& link = links_[use.link];
    const double demand = use.time.seconds() * transfer.demand;
    if (!adds) std::erase(link.transfers, &transfer);
    const double with_it = adds ? link.demand + demand : link.demand;
    link.demand = adds ? with_it : link.transfers.empty() ? 0 : with_it - demand;
    for (size_t at = 0; with_it >= kLeastSlowdown && at < link.transfers.size(); ++at) {
      if (!std::exchange(seats_[link.transfers[at]->seat].is_listed, true))
        neighbours_.push_back(link.transfers[at]);
    }
    if (adds) link.transfers.push_back(&transfer);
  }
  let_out(transfer, adds ? share_of_nics(transfer) : 0);
  for (const JobTransfer* const other : neighbours_) {
    seats_[other->seat].is_listed = false;
    let_out(*other, share_of_nics(*other));
  }
  return neighbours_;
}

double LinkSharing::share_of_nics(const JobTransfer& transfer) const {
  double most = 1;
  for (const Footprint::Use& use : transfer.kind->footprint.uses)
    if (!use.can_queue) most = std::max(most, links_[use.link].demand);
  return 1 / most;
}

void LinkSharing::let_out(const JobTransfer& transfer, double share) {
  const double change = share - std::exchange(seats_[transfer.seat].let_out, share);
  if (change == 0) return;
  for (const Footprint::Use& use : transfer.kind->footprint.uses)
    links_[use.link].offered += use.time.seconds() * transfer.demand * change;
}

bool LinkSharing::is_beside_reused(const JobTransfer& transfer) const {
  return std::ranges::any_of(transfer.kind->footprint.uses, [&](const Footprint::Use& use) {
    const Link& link = links_[use.link];
    return link.demand >= kLeastSlowdown &&
           std::ranges::count(link.transfers, JobTransfer::Way::kReused, &JobTransfer::way) > 0;
  });
}

LinkSharing::Share LinkSharing::share_of(const JobTransfer& transfer) const {
  Share share;
  for (const Footprint::Use& use : transfer.kind->footprint.uses) {
    const Link& link = links_[use.link];
    if (link.demand >= kLeastSlowdown) share.slowdown = std::max(share.slowdown, link.demand);
    share.is_crowded |= use.can_queue && link.offered >= kLeastSlowdown;
  }
  return share;
}

}  // namespace rocelab
