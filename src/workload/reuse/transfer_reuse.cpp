#include "workload/reuse/transfer_reuse.h"

#include "workload/reuse/reusing_carrier.h"

namespace rocelab {
namespace {

constexpr std::string_view kNeedsSample = "too few transfers are alike";
// A neighbour that kept a sample from being taken runs so many of its own in full.
constexpr int64_t kEscorts = 2;

// No step is shorter than any rank's compute on one stream.
Duration least_step_of(const GraphJob& job) {
  std::vector<std::map<uint32_t, Duration>> by_graph(job.graphs.size());
  for (size_t graph = 0; graph < job.graphs.size(); ++graph) {
    for (const Operation& one : job.graphs[graph].operations()) {
      if (one.is_compute() && one.stream != Operation::kNoStream &&
          one.skew == Operation::Skew::kNone)
        by_graph[graph][one.stream] += one.duration;
    }
  }
  Duration least;
  for (const std::vector<GraphPasses>& schedule : job.schedules) {
    std::map<uint32_t, Duration> by_stream;
    for (const GraphPasses& passes : schedule) {
      for (const auto& [stream, time] : by_graph[passes.graph])
        least = std::max(least, by_stream[stream] += time * passes.count);
    }
  }
  return least;
}

// Some parties to these can be done before others have begun, which the reckoning cannot follow.
bool ends_early(const GraphJob& job, const Operation& operation) {
  using enum Collective::Op;
  if (operation.kind != Operation::Kind::kCollective) return job.source == GraphJob::Source::kTrace;
  return operation.op != kAllReduce && operation.op != kAllGather &&
         operation.op != kReduceScatter && operation.op != kAllToAll;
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
  if (kind != nullptr && kind->epoch == network_.epoch()) return *kind;
  TransferLoad load = run.plan().load_of(task);
  Footprint footprint = network_.footprint_of(load, run.first_flow());
  if (ends_early(run.job(), operation))
    footprint.obstacle = "a trace's sends, and collectives with a root, are always run in full";
  Duration busiest;
  for (const Footprint::Use& use : footprint.uses) busiest = std::max(busiest, use.time);
  kind = &kinds_.emplace_back(TransferKind{&run, std::move(load), std::move(footprint),
                                           TransferPace(busiest), busiest, network_.epoch()});
  return *kind;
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
  if (!kind.pace.is_known() || kind.epoch != network_.epoch()) return kNeedsSample;
  const bool is_shared = transfer.slowdown > 1;
  const Duration length = kind.pace.whole(is_shared).scaled(transfer.slowdown);
  if (now + length * 4 > network_.next_change()) return "faults or commands come too often";
  Duration doubt = length.scaled(kind.pace.error(is_shared));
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
  if (doubt <= span.scaled(kTolerance)) return {};
  return kind.pace.is_checked(is_shared) ? "transfers that are alike take different times"
                                         : kNeedsSample;
}

void TransferReuse::run_in_full(JobTransfer& transfer, Time now) {
  transfer.way = JobTransfer::Way::kInFull;
  for (const JobTransfer::Party& party : transfer.parties)
    if (party.task != nullptr) party.carrier->release(*party.task, now);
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
    if (transfer.kind != nullptr && obstacle_to(transfer, now).empty() &&
        !transfer.kind->pace.wants_sample())
      return;
    run_in_full(transfer, now);
  }
}

// A sample is worth something only if all that crowd it have packets too.
void TransferReuse::choose_way(JobTransfer& transfer, const std::vector<JobTransfer*>& neighbours,
                               Time now) {
  using enum JobTransfer::Way;
  const bool is_beside_reused = std::ranges::count(neighbours, kReused, &JobTransfer::way) > 0;
  const std::string_view obstacle = obstacle_to(transfer, now);
  transfer.is_wanted = !obstacle.empty() || transfer.kind->pace.wants_sample();
  if (!obstacle.empty()) ++obstacles_[obstacle];
  for (JobTransfer* const other : neighbours)
    if (transfer.is_wanted && other->way == kReused) other->lane->escorts_left = kEscorts;
  if (transfer.way == kHeld) {
    const bool is_escort = transfer.lane->escorts_left > 0 ||
                           std::ranges::any_of(neighbours, [](const JobTransfer* other) {
                             return other->way == kInFull && other->is_wanted;
                           });
    if (obstacle.empty() && !is_escort && (!transfer.is_wanted || is_beside_reused)) {
      transfer.way = kReused;
      transfer.kind->pace.count_reuse();
      for (JobTransfer* const other : neighbours)
        if (other->way == kInFull) other->way = kMixed;
    } else {
      run_in_full(transfer, now);
    }
  }
  if (transfer.way == kReused) return;
  transfer.lane->escorts_left = std::max<int64_t>(transfer.lane->escorts_left - 1, 0);
  if (is_beside_reused) transfer.way = kMixed;
}

}  // namespace rocelab
