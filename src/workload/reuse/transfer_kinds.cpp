#include "workload/reuse/transfer_kinds.h"

namespace rocelab {
namespace {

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

bool ends_early(const GraphJob& job, const Operation& operation) {
  using enum Collective::Op;
  if (operation.kind != Operation::Kind::kCollective) return job.source == GraphJob::Source::kTrace;
  return operation.op != kAllReduce && operation.op != kAllGather &&
         operation.op != kReduceScatter && operation.op != kAllToAll;
}

TransferKind& TransferKinds::kind_for(TransferLane& lane, const JobRun& run, const RankTask& task,
                                      Duration tolerance) {
  const Operation& operation = *task.operation;
  const bool is_collective = operation.kind == Operation::Kind::kCollective;
  // Without loads, which member they are turned to makes no difference.
  const bool is_skewed =
      operation.skew != Operation::Skew::kNone && !run.job().groups[task.group].loads.empty();
  const auto members = static_cast<uint32_t>(run.job().groups[task.group].ranks.size());
  const bool has_turn = is_collective && (is_skewed || ends_early(run.job(), operation));
  TransferKind*& kind = lane.kinds[{is_collective ? operation.op : Collective::Op(), operation.size,
                                    is_skewed ? operation.skew : Operation::Skew::kNone,
                                    has_turn ? operation.peer % members : 0}];
  if (kind == nullptr || kind->epoch != network_.epoch()) kind = &new_kind(run, task, tolerance);
  if (kind->pace->is_known()) return *kind;
  borrow_pace(lane, *kind);
  if (kind->pace->is_known()) kind->pace = pace_of_kin(*kind);
  return *kind;
}

// The replicas of a job then need one sample between them, and not one each.
const std::shared_ptr<TransferPace>& TransferKinds::pace_of_kin(const TransferKind& kind) {
  std::vector<std::pair<Duration, bool>> uses;
  for (const Footprint::Use& use : kind.footprint.uses) uses.emplace_back(use.time, use.can_queue);
  std::ranges::sort(uses);
  const KinKey key{kind.run, kind.epoch, kind.footprint.devices, kind.load.messages.size(),
                   std::move(uses)};
  return paces_.try_emplace(key, kind.pace).first->second;
}

TransferKind& TransferKinds::new_kind(const JobRun& run, const RankTask& task, Duration tolerance) {
  TransferLoad load = run.plan().load_of(task);
  Footprint footprint = network_.footprint_of(load, run.first_flow());
  if (ends_early(run.job(), *task.operation))
    footprint.obstacle = "a trace's sends, and collectives with a root, are always run in full";
  Duration busiest;
  for (const Footprint::Use& use : footprint.uses) busiest = std::max(busiest, use.time);
  return kinds_.emplace_back(TransferKind{&run, std::move(load), std::move(footprint),
                                          std::make_shared<TransferPace>(busiest, tolerance),
                                          busiest, network_.epoch()});
}

}  // namespace rocelab
