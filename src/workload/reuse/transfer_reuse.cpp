#include "workload/reuse/transfer_reuse.h"

#include "workload/graph/least_step.h"
#include "workload/reuse/reusing_carrier.h"

namespace rocelab {
namespace {

constexpr std::string_view kNeedsSample = "too few transfers are alike";
constexpr std::string_view kErratic = "transfers that are alike take different times";
constexpr std::string_view kChangesSoon = "faults or commands come too often";
// An audit waits for a clear way, until so many times its share of transfers have been reused.
constexpr double kLongestWait = 4;
// A member of a collective that is held cannot fill its buffers ahead of the rest.
constexpr Duration kMostLostByHolding = 100_us;
// In a transfer's own lengths.
constexpr int64_t kLongestStretch = 20;

// An audit is not worth the packets of a far larger transfer beside it.
bool is_worth_escorting(const JobTransfer& transfer, const JobTransfer& other) {
  const auto cost_of = [](const TransferKind& kind) {
    return kind.busiest * std::ssize(kind.footprint.uses);
  };
  return transfer.need == JobTransfer::Need::kForced ||
         cost_of(*other.kind) <= cost_of(*transfer.kind) * 2;
}

// A send that fits its connection's buffer is done while the one before it is still on its way.
bool overlaps_the_one_before(const JobTransfer& transfer) {
  constexpr double kAtOnce = 0.25;
  const std::vector<double>& done_at = transfer.kind->done_at;
  return transfer.lane->is_pair && !done_at.empty() && done_at[0] < kAtOnce;
}

// A send that was held behind another would have been launched meanwhile, at the least.
Duration lost_in_line(const JobTransfer& transfer, Time now) {
  constexpr Duration kLaunch = 25_us;
  if (!transfer.lane->is_pair) return {};
  Time ready;
  for (const JobTransfer::Party& party : transfer.parties)
    ready = std::max(ready, party.task->own.at);
  return overlaps_the_one_before(transfer) ? now - ready : std::min(now - ready, kLaunch);
}

// A rough guess must not use up what would let many close ones through.
double share_of_tolerance(double error, bool is_checked) {
  constexpr double kClose = 0.04;
  return error < kClose ? 1 : is_checked ? 0.8 : 0.15;
}

}  // namespace

std::vector<std::unique_ptr<Carrier>> TransferReuse::make_carriers(JobRun& run) {
  least_steps_[&run] = least_step_of(run.job());
  std::vector<std::unique_ptr<ReusingCarrier>> own;
  std::vector<CarrierHost*> hosts;
  for (uint32_t server = 0; server < run.servers().size(); ++server)
    hosts.push_back(own.emplace_back(std::make_unique<ReusingCarrier>(*this, run, server)).get());
  std::vector<std::unique_ptr<Carrier>> inner = run.plan().make_carriers(hosts);
  for (size_t server = 0; server < own.size(); ++server)
    own[server]->carry_by(std::move(inner[server]));
  // To wake a job before its start would start it.
  if (timekeeper_ == nullptr || run.job().start < timekeeper_->run().job().start)
    timekeeper_ = own[0].get();
  return {std::make_move_iterator(own.begin()), std::make_move_iterator(own.end())};
}

// Null for one that stays in its server, and for a trace's receive, which holds nothing up.
JobTransfer* TransferReuse::transfer_for(const JobRun& run, const RankTask& task) {
  const GraphJob& job = run.job();
  const bool is_collective = task.operation->kind == Operation::Kind::kCollective;
  const bool is_receive = task.operation->kind == Operation::Kind::kReceive;
  const size_t each = job.ranks_a_server();
  if (is_collective ? !run.spans_servers(task.group) : task.peer / each == task.rank() / each)
    return nullptr;
  const bool is_eager = !is_collective && ends_early(job, *task.operation);
  if (is_eager && is_receive) return nullptr;
  TransferLane& lane = lanes_[is_collective ? LaneKey(&run, task.group, 0, 0)
                              : is_receive  ? LaneKey(&run, task.group, task.peer, task.rank())
                                            : LaneKey(&run, task.group, task.rank(), task.peer)];
  lane.is_pair = !is_collective;
  const int64_t number = is_collective ? task.sequence : lane.numbers[is_receive ? 1 : 0]++;
  while (lane.first + std::ssize(lane.transfers) <= number) {
    lane.transfers.push_back({&lane});
    lane.transfers.back().parties.resize(is_collective ? job.groups[task.group].ranks.size()
                                         : is_eager    ? 1
                                                       : 2);
  }
  return &lane.transfers[static_cast<size_t>(number - lane.first)];
}

bool TransferReuse::takes(ReusingCarrier& carrier, RankTask& task, Time now) {
  JobTransfer* const transfer = transfer_for(carrier.run(), task);
  if (transfer == nullptr) return false;
  TransferLane& lane = *transfer->lane;
  const Operation& operation = *task.operation;
  const bool is_receive = operation.kind == Operation::Kind::kReceive;
  task.transfer = transfer;
  task.party = operation.kind == Operation::Kind::kCollective ? task.member : is_receive ? 1 : 0;
  transfer->parties[task.party] = {&task, &carrier};
  if (operation.kind != Operation::Kind::kCollective && transfer->arrived > 0) {
    const RankTask* const other = transfer->parties[1 - task.party].task;
    lane.is_out_of_order |= other == nullptr || other->operation->tag != operation.tag ||
                            other->operation->size != operation.size;
  }
  if (operation.kind == Operation::Kind::kSend || (transfer->kind == nullptr && !is_receive))
    transfer->kind = lane.last_kind = &kind_for(lane, carrier.run(), task);
  if (transfer->kind == nullptr) transfer->kind = lane.last_kind;
  if (transfer->way != JobTransfer::Way::kHeld) carrier.release(task, now);
  ++transfer->arrived;
  start_next(lane, now);
  return true;
}

// Empty if its time may be reused.
std::string_view TransferReuse::obstacle_to(const JobTransfer& transfer, Time now) {
  const TransferKind& kind = *transfer.kind;
  if (!kind.footprint.obstacle.empty()) return kind.footprint.obstacle;
  if (transfer.lane->is_out_of_order) return "sends and receives come in different orders";
  if (!kind.pace->is_known() || kind.epoch != network_.epoch()) return kNeedsSample;
  const Duration length = kind.pace->whole(transfer.lot).scaled(transfer.slowdown);
  if (now + length * 4 > network_.next_change()) return kChangesSoon;
  const LotShares& lots = kind.lots.after(transfer.lot);
  const double error = kind.pace->likely_error(lots);
  if (error <= kTolerance / 2) return {};
  Duration doubt = length.scaled(error);
  const GraphJob& job = kind.run->job();
  // Each row of a table is an answer of its own, and cannot borrow from the others.
  const Duration span =
      job.rows.empty() ? std::max(now + length - job.start, least_steps_[kind.run]) : length;
  Time latest = now;
  for (const JobTransfer::Party& party : transfer.parties) {
    if (party.task != nullptr && job.rows.empty())
      latest = std::max(latest, party.task->own.at + party.task->own.doubt);
  }
  doubt += latest - now;
  const bool is_checked = kind.pace->is_checked(lots);
  if (doubt <= span.scaled(kTolerance * share_of_tolerance(error, is_checked))) return {};
  return is_checked ? kErratic : kNeedsSample;
}

double TransferReuse::least_error() const {
  return has_reused_ && obstacles_.contains(kErratic) ? kTolerance : 0;
}

double TransferReuse::error_of_rows() const {
  double worst = 0;
  for (const auto& [row, sums] : rows_)
    worst = std::max(worst, ratio(sums.first, std::max(sums.second, 1_ns)));
  return worst;
}

void TransferReuse::run_in_full(JobTransfer& transfer, Time now) {
  transfer.way = JobTransfer::Way::kInFull;
  for (const JobTransfer::Party& party : transfer.parties) {
    if (party.task == nullptr) continue;
    const Duration most = transfer.lane->is_pair ? 1_us : kMostLostByHolding;
    transfer.lost = std::max(transfer.lost, std::min(now - party.task->own.at, most));
    party.carrier->release(*party.task, now);
  }
}

// One that will need packets gets them at once, and so runs just as it would without reuse. Only
// one that has none holds back those behind it.
void TransferReuse::start_next(TransferLane& lane, Time now) {
  using enum JobTransfer::Way;
  for (; !lane.transfers.empty() && lane.transfers.front().is_over; ++lane.first)
    lane.transfers.pop_front();
  if (lane.transfers.empty()) return;
  if (JobTransfer& first = lane.transfers.front();
      !first.is_running && first.arrived == first.parties.size())
    start(first, now);
  for (JobTransfer& transfer : lane.transfers) {
    if (transfer.way == kReused) return;
    if (transfer.way != kHeld) continue;
    transfer.lot = now < lane.recovers_at ? Lot::kRecovering : Lot::kAlone;
    const bool is_queued = transfer.arrived == transfer.parties.size();
    const bool must_go = (is_queued && overlaps_the_one_before(transfer)) ||
                         (now < in_full_until_ && (is_queued || obstacles_.contains(kErratic)));
    if (!must_go && transfer.kind != nullptr && obstacle_to(transfer, now).empty()) return;
    run_in_full(transfer, now);
  }
}

// A sample is worth something only if all that share its links have packets too. Those that have
// only just begun without can still be given them.
bool TransferReuse::clear_way_for(const JobTransfer& transfer,
                                  std::span<JobTransfer* const> neighbours, Time now) {
  constexpr Duration kJustBegun = 20_us;
  const auto is_in_the_way = [&](const JobTransfer* other) {
    return other->way == JobTransfer::Way::kReused &&
           (now - other->start > kJustBegun || other->finished > 0 ||
            !is_worth_escorting(transfer, *other));
  };
  if (std::ranges::any_of(neighbours, is_in_the_way)) return false;
  for (JobTransfer* const other : neighbours) {
    if (other->way != JobTransfer::Way::kReused) continue;
    other->nvlink_slices = 0;
    run_in_full(*other, now);
    other->lost += now - other->start;
    note_busy(*other);
    if (sharing_.is_beside_reused(*other)) other->way = JobTransfer::Way::kMixed;
  }
  return true;
}

void TransferReuse::choose_way(JobTransfer& transfer, std::span<JobTransfer* const> neighbours,
                               Time now) {
  using enum JobTransfer::Way;
  using enum JobTransfer::Need;
  const TransferKind& kind = *transfer.kind;
  if (transfer.way == kHeld) transfer.lost = lost_in_line(transfer, now);
  const std::string_view obstacle = obstacle_to(transfer, now);
  const double wait = kind.pace->wait_for_sample(kind.lots.after(transfer.lot));
  transfer.need = !obstacle.empty() || wait >= kLongestWait ? kForced : wait >= 1 ? kAudit : kNone;
  if (!obstacle.empty()) ++obstacles_[obstacle];
  const bool is_in_stretch = now < in_full_until_;
  const bool is_escort =
      is_in_stretch || std::ranges::any_of(neighbours, [&](const JobTransfer* other) {
        return other->way == kInFull && other->need != kNone &&
               is_worth_escorting(*other, transfer);
      });
  const bool wants_packets = transfer.need != kNone || is_escort || transfer.way != kHeld;
  const bool is_clear = wants_packets && clear_way_for(transfer, neighbours, now);
  // Its next must find the way clear, so everything runs in full until that is over.
  const Duration length = kind.pace->whole(transfer.lot).scaled(transfer.slowdown);
  const Duration since_last = now - std::exchange(transfer.lane->last_start, now);
  if (transfer.need == kForced && !is_clear)
    in_full_until_ =
        std::max(in_full_until_, now + std::min(since_last, length * kLongestStretch) + length);
  // A job that waits on erratic transfers is one that any small error may set on another course.
  if (obstacle == kErratic)
    in_full_until_ = std::max(in_full_until_, now + length * kLongestStretch);
  // Beside one with no packets, its own would tell little.
  const bool is_bound = !kind.footprint.obstacle.empty() || obstacle == kChangesSoon ||
                        transfer.lane->is_out_of_order || !kind.pace->is_known();
  if (transfer.way == kHeld && !is_bound && !is_clear && !is_in_stretch) {
    transfer.way = kReused;
    has_reused_ = true;
    for (JobTransfer* const other : neighbours)
      if (other->way == kInFull) other->way = kMixed;
    return;
  }
  if (transfer.way == kHeld) run_in_full(transfer, now);
  if (!is_clear) {
    transfer.way = kMixed;
  } else if (transfer.need != kNone) {
    transfer.sampled = kind.pace;
    transfer.sampled->count_sampling(1);
  }
}

}  // namespace rocelab
