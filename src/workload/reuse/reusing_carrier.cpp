#include "workload/reuse/reusing_carrier.h"

#include "workload/graph/job_run.h"
#include "workload/reuse/transfer_reuse.h"

namespace rocelab {

ServerProgram& ReusingCarrier::program() const { return run_.servers()[server_]; }

// What was released goes first, since a pair's sends and a group's collectives keep their order.
void ReusingCarrier::begin(Verbs& verbs, RankTask& task, Time now) {
  now_ = now;
  if (!reuse_.takes(*this, task, now)) released_.push_back(&task);
  for (; !released_.empty(); released_.pop_front()) inner_->begin(verbs, *released_.front(), now);
}

void ReusingCarrier::on_completion(Verbs& verbs, const Completion& done, Time now) {
  inner_->on_completion(verbs, done, now_ = now);
}

void ReusingCarrier::on_receive(Verbs& verbs, const Completion& done, Time now) {
  inner_->on_receive(verbs, done, now_ = now);
}

void ReusingCarrier::on_timer(Verbs& verbs, Time now) {
  now_ = now;
  if (!released_.empty()) {
    for (; !released_.empty(); released_.pop_front()) inner_->begin(verbs, *released_.front(), now);
  } else if (inner_->timer() <= now) {
    inner_->on_timer(verbs, now);
  } else {
    reuse_due_ = Time::never();
    reuse_.on_timer(now);
  }
}

Time ReusingCarrier::timer() const {
  return released_.empty() ? std::min(inner_->timer(), reuse_due_) : now_;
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
