// Follows each running transfer's progress by its kind's pace. That ends one that has no packets,
// and is the forecast that a sample is compared with.
#include "workload/reuse/reusing_carrier.h"
#include "workload/reuse/transfer_reuse.h"

namespace rocelab {
namespace {

constexpr Duration kNvlinkSlice = 20_us;
// DCQCN takes some hundreds of milliseconds to regain 400G after a crowd of one or two.
constexpr int64_t kRecoveryForCrowd = 100;
constexpr Duration kLongestRecovery = 1_s;
constexpr double kMostFromKin = 0.03;
// Progress is a sum of rounded times.
constexpr double kNearly = 1e-7;

double done_at(const JobTransfer& transfer, size_t party) {
  return transfer.kind->done_at.empty() ? 1 : transfer.kind->done_at[party];
}

Nvlink& nvlink_of(const JobTransfer& transfer, uint32_t rank) {
  JobRun& run = transfer.parties[0].carrier->run();
  return run.servers()[rank / run.job().ranks_a_server()].nvlink_of(rank);
}

}  // namespace

void TransferReuse::start(JobTransfer& transfer, Time now) {
  if (const RankTask* const first = transfer.parties[0].task)
    transfer.kind = &kind_for(*transfer.lane, transfer.parties[0].carrier->run(), *first);
  TransferKind& kind = *transfer.kind;
  if (vacant_.empty()) {
    if (seats_.size() == agenda_.capacity()) agenda_.double_capacity();
    vacant_.push_back(static_cast<uint32_t>(seats_.size()));
    seats_.push_back(nullptr);
  }
  transfer.seat = vacant_.back();
  vacant_.pop_back();
  seats_[transfer.seat] = &transfer;
  transfer.is_running = true;
  transfer.start = transfer.reckoned_until = std::max(now, transfer.lane->free_at);
  transfer.demand = 1 / std::max(kind.busiest, kind.pace->whole(Lot::kAlone)).seconds();
  const std::vector<JobTransfer*>& neighbours = sharing_.add(transfer);
  take_share(transfer, now);
  transfer.first_lot = transfer.lot;
  choose_way(transfer, neighbours, now);
  if (transfer.way != JobTransfer::Way::kReused) {
    note_busy(transfer);
  } else if (!kind.load.nvlinks.empty()) {
    const auto& [rank, size] =
        std::ranges::max(kind.load.nvlinks, {}, &TransferLoad::OnNvlink::size);
    transfer.nvlink_slices = divide_up(nvlink_of(transfer, rank).time_for(size), kNvlinkSlice);
  }
  for (JobTransfer* const other : neighbours) follow_slowdown(*other, now);
  if (transfer.way == JobTransfer::Way::kReused &&
      transfer.parties[0].task->operation->kind == Operation::Kind::kSend) {
    transfer.parties[0].task->partner = transfer.parties[1].task->own;
    transfer.parties[1].task->partner = transfer.parties[0].task->own;
  }
  plan(transfer);
}

void TransferReuse::note_busy(JobTransfer& transfer) {
  for (const TransferLoad::Messages& some : transfer.kind->load.messages)
    transfer.busy_before.push_back(transfer.kind->run->use_of(some.flow).busy);
}

void TransferReuse::reckon(JobTransfer& transfer, Time now) {
  if (now <= transfer.reckoned_until) return;
  const Duration time = now - std::exchange(transfer.reckoned_until, now);
  transfer.effort.of(transfer.lot) +=
      transfer.slowdown == 1 ? time : time.scaled(1 / transfer.slowdown);
  transfer.times.of(transfer.lot) += time;
  if (transfer.lot != Lot::kCrowded) return;
  TransferLane& lane = *transfer.lane;
  const auto prolonged = [&](Time until) {
    return std::min(std::max(until, now) + std::min(time, kLongestRecovery) * kRecoveryForCrowd,
                    now + kLongestRecovery);
  };
  lane.recovers_at = prolonged(lane.recovers_at);
  if (transfer.way != JobTransfer::Way::kInFull) {
    lane.unseen_crowd_until = prolonged(lane.unseen_crowd_until);
  } else if (lane.unseen_crowd_until > now) {
    lane.unseen_crowd_until =
        lane.unseen_crowd_until - std::min(time * kRecoveryForCrowd, lane.unseen_crowd_until - now);
  }
}

void TransferReuse::take_share(JobTransfer& transfer, Time now) const {
  const auto [slowdown, is_crowded] = sharing_.share_of(transfer);
  transfer.slowdown = slowdown;
  transfer.lot = is_crowded                         ? Lot::kCrowded
                 : now < transfer.lane->recovers_at ? Lot::kRecovering
                 : slowdown > 1                     ? Lot::kSharing
                                                    : Lot::kAlone;
}

void TransferReuse::follow_slowdown(JobTransfer& transfer, Time now) {
  reckon(transfer, now);
  take_share(transfer, now);
  plan(transfer);
}

void TransferReuse::plan(JobTransfer& transfer) {
  double next = 2;
  for (size_t at = 0; transfer.way != JobTransfer::Way::kInFull && at < transfer.parties.size();
       ++at) {
    const JobTransfer::Party& party = transfer.parties[at];
    if (!party.is_finished &&
        (transfer.way == JobTransfer::Way::kReused || party.carried_at != Time::never()))
      next = std::min(next, done_at(transfer, at));
  }
  if (transfer.nvlink_slices_done < transfer.nvlink_slices)
    next = std::min(next, static_cast<double>(transfer.nvlink_slices_done) /
                              static_cast<double>(transfer.nvlink_slices));
  if (next > 1) return agenda_.set(transfer.seat, Time::never());
  const TransferPace& pace = *transfer.kind->pace;
  const double left = std::max(next - pace.progress_of(transfer.effort), 0.0);
  const Duration time = pace.whole(transfer.lot).scaled(left * transfer.slowdown);
  agenda_.set(transfer.seat, transfer.reckoned_until + (left > kNearly ? time + 2_ps : Duration()));
  timekeeper_->wake(agenda_.earliest());
}

void TransferReuse::on_timer(Time now) {
  while (agenda_.earliest() <= now) advance(*seats_[agenda_.next_due(0, now)], now);
  timekeeper_->wake(agenda_.earliest());
}

void TransferReuse::advance(JobTransfer& transfer, Time now) {
  reckon(transfer, now);
  const double progress = transfer.kind->pace->progress_of(transfer.effort) + kNearly;
  take_nvlink(transfer, progress, now);
  for (size_t at = 0; at < transfer.parties.size(); ++at) {
    JobTransfer::Party& party = transfer.parties[at];
    const bool is_reused = transfer.way == JobTransfer::Way::kReused;
    if (!party.is_finished && (is_reused || party.carried_at != Time::never()) &&
        progress >= done_at(transfer, at))
      finish(transfer, party, is_reused ? now : std::max(party.carried_at, now));
  }
  transfer.finished == transfer.parties.size() ? close(transfer, now) : plan(transfer);
}

// The load is spread over the transfer, so that others on NVLink feel it as they would.
void TransferReuse::take_nvlink(JobTransfer& transfer, double progress, Time now) {
  for (; transfer.nvlink_slices_done < transfer.nvlink_slices &&
         static_cast<double>(transfer.nvlink_slices_done) <=
             progress * static_cast<double>(transfer.nvlink_slices);
       ++transfer.nvlink_slices_done) {
    for (const auto& [rank, size] : transfer.kind->load.nvlinks) {
      Nvlink& link = nvlink_of(transfer, rank);
      link.reserve(link.time_for(size) / transfer.nvlink_slices, now);
    }
  }
}

void TransferReuse::on_carried(RankTask& task, Time at, Time now) {
  JobTransfer& transfer = *task.transfer;
  JobTransfer::Party& party = transfer.parties[task.party];
  party.carried_at = at;
  if (transfer.is_running) reckon(transfer, now);
  if (transfer.way == JobTransfer::Way::kMixed) return plan(transfer);
  finish(transfer, party, at);
  if (transfer.finished == transfer.parties.size()) close(transfer, now);
}

// Even one that has packets is in doubt for the time in which some that it depends on had none.
Duration TransferReuse::doubt_of(const JobTransfer& transfer, Time at) const {
  using enum JobTransfer::Way;
  const TransferKind& kind = *transfer.kind;
  // The network changed under it, which it was slowed too much to foresee.
  if (transfer.way == kReused && kind.epoch != network_.epoch()) return at - transfer.start;
  Duration doubt = transfer.lost;
  for (const Lot lot : kLots) {
    const bool is_misled =
        lot == Lot::kRecovering && transfer.start < transfer.lane->unseen_crowd_until;
    const double error = kind.pace->error(lot);
    if (transfer.way == kReused || (transfer.way == kMixed && lot != Lot::kAlone)) {
      doubt += transfer.times.of(lot).scaled(error);
    } else if (is_misled) {
      doubt += transfer.times.of(lot).scaled(std::min(error, 1.0) / 2);
    }
  }
  return doubt;
}

void TransferReuse::finish(JobTransfer& transfer, JobTransfer::Party& party, Time at) {
  RankTask& task = *std::exchange(party.task, nullptr);
  if (transfer.is_running) {
    task.doubt = doubt_of(transfer, at);
    if (const std::optional<uint32_t> row = task.operation->row) {
      auto& [doubts, times] = rows_[&transfer.kind->run->job().rows[*row]];
      doubts += task.doubt;
      times += at - transfer.start;
    }
  }
  if (transfer.way == JobTransfer::Way::kReused && transfer.finished == 0)
    count_as_sent(transfer, task.operation->parallelism, at);
  party.is_finished = true;
  ++transfer.finished;
  transfer.end = std::max(transfer.end, at);
  party.carrier->end(task, at);
}

void TransferReuse::count_as_sent(const JobTransfer& transfer, Parallelism parallelism, Time end) {
  JobRun& run = transfer.parties[0].carrier->run();
  const TransferKind& kind = *transfer.kind;
  for (const TransferLoad::Payload& payload : kind.load.payloads) {
    JobBytes& bytes = run.servers()[payload.server].bytes();
    bytes.network[parallelism] += payload.network;
    bytes.nvlink[parallelism] += payload.nvlink;
  }
  const Duration length =
      (end - transfer.start).scaled(1 / std::max(std::ranges::min(kind.done_at), 0.01));
  for (const auto& [flow, size, count] : kind.load.messages)
    run.use_of(flow).posted += size * count;
  for (const auto& [flow, share] : kind.busy_shares) run.use_of(flow).busy += length.scaled(share);
}

void TransferReuse::learn_from(JobTransfer& transfer) {
  TransferKind& kind = *transfer.kind;
  reckon(transfer, transfer.end);
  const Duration length = transfer.end - transfer.start;
  if (kind.epoch != network_.epoch() || length <= Duration()) return;
  // A recovery from a crowd that it never saw would seem to be none.
  if (transfer.start < transfer.lane->unseen_crowd_until && kind.pace->is_known() &&
      !kind.pace->is_checked(Lot::kRecovering) && transfer.times.of(Lot::kCrowded).is_zero())
    return;
  if (kind.pace->learn(transfer.effort, transfer.start, transfer.end)) {
    samples_ += kind.footprint.obstacle.empty() ? 1 : 0;
  } else if (const auto& of_kin = kinds_.pace_of_kin(kind);
             std::abs(of_kin->progress_of(transfer.effort) - 1) < kMostFromKin) {
    kind.pace = of_kin;
  }
  kind.done_at.clear();
  for (const JobTransfer::Party& party : transfer.parties)
    kind.done_at.push_back(std::max(ratio(party.carried_at - transfer.start, length), 0.0));
  for (size_t at = 0; const TransferLoad::Messages& some : kind.load.messages) {
    const Duration busy = kind.run->use_of(some.flow).busy - transfer.busy_before[at++];
    kind.busy_shares[some.flow] = std::min(ratio(busy, length), 1.0);
  }
}

// One whose packets were done before it could be followed is neither a sample nor a load.
void TransferReuse::close(JobTransfer& transfer, Time now) {
  TransferLane& lane = *transfer.lane;
  transfer.is_over = true;
  lane.free_at = std::max(lane.free_at, transfer.end);
  if (transfer.is_running) {
    if (transfer.way == JobTransfer::Way::kInFull)
      learn_from(transfer);
    else
      transfer.kind->pace->count_reuse(transfer.effort);
    transfer.kind->lots.note(transfer.first_lot, transfer.effort);
    if (transfer.sampled != nullptr) transfer.sampled->count_sampling(-1);
    agenda_.set(transfer.seat, Time::never());
    for (JobTransfer* const other : sharing_.remove(transfer)) follow_slowdown(*other, now);
    seats_[transfer.seat] = nullptr;
    vacant_.push_back(transfer.seat);
    network_.on_over(transfer, 1, transfer.end);
  }
  start_next(lane, now);
}

void TransferReuse::stop(Time now) {
  for (JobTransfer* const transfer : seats_) {
    if (transfer == nullptr || now <= transfer->start) continue;
    reckon(*transfer, now);
    network_.on_over(*transfer, std::min(transfer->kind->pace->progress_of(transfer->effort), 1.0),
                     now);
  }
}

}  // namespace rocelab
