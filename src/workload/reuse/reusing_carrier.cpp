#include "workload/reuse/reusing_carrier.h"

#include "workload/graph/job_run.h"
#include "workload/reuse/transfer_reuse.h"

namespace rocelab {

// A receive that was held would have sent its clear-to-send long ago. Behind a queue that could
// take as long as the transfer, so its sender hears of it at once.
class ReusingCarrier::EarlySignals final : public Verbs {
 public:
  EarlySignals(Verbs& verbs, ReusingCarrier& sender, FlowId flow)
      : verbs_(verbs), sender_(sender), flow_(flow) {}

  void post(FlowId flow, const WorkRequest& request, Time now) override {
    verbs_.post(flow, request, now);
    if (flow == flow_)
      sender_.hear_early(
          {flow, sender_.run_.plan().flows[flow].destination.index, request.count, 0, 0}, now);
  }

 private:
  Verbs& verbs_;
  ReusingCarrier& sender_;
  FlowId flow_;
};

void ReusingCarrier::hear_early(const Completion& done, Time now) {
  heard_early_.push_back(done);
  still_to_come_[done.flow] += done.count;
  run_.stir(server_, now_ = now);
}

void ReusingCarrier::begin_released(Verbs& verbs, Time now) {
  constexpr Duration kLeastHeld = 15_us;
  while (!released_.empty()) {
    RankTask& task = *released_.front();
    released_.pop_front();
    const JobTransfer* const transfer = task.transfer;
    if (transfer == nullptr || task.operation->kind != Operation::Kind::kReceive ||
        now - task.own.at < kLeastHeld || transfer->parties[0].carrier == nullptr) {
      inner_->begin(verbs, task, now);
      continue;
    }
    EarlySignals early(verbs, *transfer->parties[0].carrier,
                       transfer->kind->load.messages.back().flow);
    inner_->begin(early, task, now);
    while (inner_->timer() <= now) inner_->on_timer(early, now);
  }
}

ServerProgram& ReusingCarrier::program() const { return run_.servers()[server_]; }

// What was released goes first, since a pair's sends and a group's collectives keep their order.
void ReusingCarrier::begin(Verbs& verbs, RankTask& task, Time now) {
  now_ = now;
  if (!reuse_.takes(*this, task, now)) released_.push_back(&task);
  begin_released(verbs, now);
}

void ReusingCarrier::on_completion(Verbs& verbs, const Completion& done, Time now) {
  inner_->on_completion(verbs, done, now_ = now);
}

void ReusingCarrier::on_receive(Verbs& verbs, const Completion& done, Time now) {
  Completion news = done;
  if (const auto found = still_to_come_.find(done.flow); found != still_to_come_.end()) {
    const int64_t known = std::min(found->second, done.count);
    news.count -= known;
    if ((found->second -= known) == 0) still_to_come_.erase(found);
  }
  if (news.count > 0) inner_->on_receive(verbs, news, now_ = now);
}

void ReusingCarrier::on_timer(Verbs& verbs, Time now) {
  now_ = now;
  if (!released_.empty()) {
    begin_released(verbs, now);
  } else if (!heard_early_.empty()) {
    const Completion done = heard_early_.front();
    heard_early_.pop_front();
    inner_->on_receive(verbs, done, now);
  } else if (inner_->timer() <= now) {
    inner_->on_timer(verbs, now);
  } else {
    reuse_due_ = Time::never();
    reuse_.on_timer(now);
  }
}

Time ReusingCarrier::timer() const {
  return released_.empty() && heard_early_.empty() ? std::min(inner_->timer(), reuse_due_) : now_;
}

void ReusingCarrier::finish(RankTask& task, Time at) {
  task.transfer == nullptr ? program().finish(task, at) : reuse_.on_carried(task, at, now_);
}

void ReusingCarrier::release(RankTask& task, Time now) {
  released_.push_back(&task);
  run_.stir(server_, now_ = now);
}

void ReusingCarrier::end(RankTask& task, Time at) {
  program().finish(task, at);
  run_.stir(server_, at);
}

void ReusingCarrier::wake(Time at) {
  if (at < reuse_due_) run_.stir(server_, reuse_due_ = at);
}

}  // namespace rocelab
