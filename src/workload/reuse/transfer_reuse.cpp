#include "workload/reuse/transfer_reuse.h"

#include "workload/reuse/reusing_carrier.h"

namespace rocelab {
namespace {

constexpr std::string_view kNeedsSample = "too few transfers are alike";
constexpr std::string_view kChangesSoon = "faults or commands come too often";
// An audit waits for a clear way, until so many times its share of transfers have been reused.
constexpr double kLongestWait = 4;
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

// The longest chain of compute that a pass must wait for.
Duration least_time_of(const OperationGraph& graph) {
  std::vector<int32_t> needs = graph.needs();
  std::vector<Duration> starts(needs.size());
  std::vector<uint32_t> ready;
  for (uint32_t index = 0; index < needs.size(); ++index)
    if (needs[index] == 0) ready.push_back(index);
  const auto release = [&](std::span<const uint32_t> followers, Duration at) {
    for (const uint32_t index : followers) {
      starts[index] = std::max(starts[index], at);
      if (--needs[index] == 0) ready.push_back(index);
    }
  };
  Duration least;
  while (!ready.empty()) {
    const uint32_t index = ready.back();
    ready.pop_back();
    const Operation& operation = graph.operations()[index];
    const bool is_sure = operation.is_compute() && operation.skew == Operation::Skew::kNone;
    const Duration end = starts[index] + (is_sure ? operation.duration : Duration());
    release(graph.after_start_of(index), starts[index]);
    release(graph.after_end_of(index), end);
    if (!operation.is_detached) least = std::max(least, end);
  }
  return least;
}

Duration least_step_of(const GraphJob& job) {
  std::vector<Duration> by_graph;
  for (const OperationGraph& graph : job.graphs) by_graph.push_back(least_time_of(graph));
  Duration least;
  for (const std::vector<GraphPasses>& schedule : job.schedules) {
    Duration sum;
    for (const GraphPasses& passes : schedule) sum += by_graph[passes.graph] * passes.count;
    least = std::max(least, sum);
  }
  return least;
}

// A rough guess must not use up what would let many close ones through.
double share_of_tolerance(double error, bool is_checked) {
  constexpr double kClose = 0.04;
  return error < kClose ? 1 : is_checked ? 0.8 : 0.15;
}

// Some parties to these can be done before others have begun, which the reckoning cannot follow.
bool ends_early(const GraphJob& job, const Operation& operation) {
  using enum Collective::Op;
  if (operation.kind != Operation::Kind::kCollective) return job.source == GraphJob::Source::kTrace;
  return operation.op != kAllReduce && operation.op != kAllGather &&
         operation.op != kReduceScatter && operation.op != kAllToAll;
}

// Large transfers on the same links take times in proportion, near enough to begin with.
void borrow_pace(const TransferLane& lane, TransferKind& kind) {
  constexpr double kMostApart = 4;
  for (const auto& [key, other] : lane.kinds) {
    const double scale = ratio(kind.busiest, std::max(other->busiest, 1_ns));
    if (other->epoch != kind.epoch || other->done_at.empty() ||
        !other->footprint.obstacle.empty() ||
        other->pace->whole(Lot::kAlone) > other->busiest.scaled(kMostApart) || scale > kMostApart ||
        scale < 1 / kMostApart ||
        !std::ranges::equal(other->footprint.uses, kind.footprint.uses, {}, &Footprint::Use::link,
                            &Footprint::Use::link))
      continue;
    kind.pace->borrow(*other->pace, scale);
    kind.done_at = other->done_at;
    kind.busy_shares = other->busy_shares;
    return;
  }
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
  if (timekeeper_ == nullptr) timekeeper_ = own[0].get();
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
  const int64_t number = is_collective ? task.sequence : lane.numbers[is_receive ? 1 : 0]++;
  while (lane.first + std::ssize(lane.transfers) <= number) {
    lane.transfers.push_back({&lane});
    lane.transfers.back().parties.resize(is_collective ? job.groups[task.group].ranks.size()
                                         : is_eager    ? 1
                                                       : 2);
  }
  return &lane.transfers[static_cast<size_t>(number - lane.first)];
}

TransferKind& TransferReuse::kind_for(TransferLane& lane, const JobRun& run, const RankTask& task) {
  const Operation& operation = *task.operation;
  const bool is_collective = operation.kind == Operation::Kind::kCollective;
  // Without loads, which member they are turned to makes no difference.
  const bool is_skewed =
      operation.skew != Operation::Skew::kNone && !run.job().groups[task.group].loads.empty();
  const uint32_t members = static_cast<uint32_t>(run.job().groups[task.group].ranks.size());
  const bool has_turn = is_collective && (is_skewed || ends_early(run.job(), operation));
  TransferKind*& kind = lane.kinds[{is_collective ? operation.op : Collective::Op(), operation.size,
                                    is_skewed ? operation.skew : Operation::Skew::kNone,
                                    has_turn ? operation.peer % members : 0}];
  if (kind == nullptr || kind->epoch != network_.epoch()) kind = &new_kind(run, task);
  if (kind->pace->is_known()) return *kind;
  borrow_pace(lane, *kind);
  if (kind->pace->is_known()) kind->pace = pace_of_kin(*kind);
  return *kind;
}

// The replicas of a job then need one sample between them, and not one each.
const std::shared_ptr<TransferPace>& TransferReuse::pace_of_kin(const TransferKind& kind) {
  std::vector<std::pair<Duration, bool>> uses;
  for (const Footprint::Use& use : kind.footprint.uses) uses.emplace_back(use.time, use.can_queue);
  std::ranges::sort(uses);
  const KinKey key{kind.run, kind.epoch, kind.footprint.devices, kind.load.messages.size(),
                   std::move(uses)};
  return paces_.try_emplace(key, kind.pace).first->second;
}

TransferKind& TransferReuse::new_kind(const JobRun& run, const RankTask& task) {
  TransferLoad load = run.plan().load_of(task);
  Footprint footprint = network_.footprint_of(load, run.first_flow());
  if (ends_early(run.job(), *task.operation))
    footprint.obstacle = "a trace's sends, and collectives with a root, are always run in full";
  Duration busiest;
  for (const Footprint::Use& use : footprint.uses) busiest = std::max(busiest, use.time);
  return kinds_.emplace_back(TransferKind{&run, std::move(load), std::move(footprint),
                                          std::make_shared<TransferPace>(busiest), busiest,
                                          network_.epoch()});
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
  const double error = kind.pace->likely_error(transfer.kind->lots.after(transfer.lot));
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
  if (doubt <= span.scaled(kTolerance *
                           share_of_tolerance(error, kind.pace->is_checked(
                                                         transfer.kind->lots.after(transfer.lot)))))
    return {};
  return kind.pace->is_checked(transfer.kind->lots.after(transfer.lot))
             ? "transfers that are alike take different times"
             : kNeedsSample;
}

void TransferReuse::run_in_full(JobTransfer& transfer, Time now) {
  transfer.way = JobTransfer::Way::kInFull;
  for (const JobTransfer::Party& party : transfer.parties) {
    if (party.task == nullptr) continue;
    transfer.held = std::max(transfer.held, now - party.task->own.at);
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
    if (transfer.kind != nullptr && obstacle_to(transfer, now).empty()) return;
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
