// Stands between a server's program and its carrier, so that a transfer can be done without either
// knowing that it had no packets.
#pragma once

#include <map>

#include "workload/graph/server_program.h"

namespace rocelab {

class TransferReuse;

class ReusingCarrier final : public Carrier, public CarrierHost {
 public:
  ReusingCarrier(TransferReuse& reuse, JobRun& run, uint32_t server)
      : reuse_(reuse), run_(run), server_(server) {}

  void carry_by(std::unique_ptr<Carrier> inner) { inner_ = std::move(inner); }

  void begin(Verbs& verbs, RankTask& task, Time now) override;
  void on_completion(Verbs& verbs, const Completion& done, Time now) override;
  void on_receive(Verbs& verbs, const Completion& done, Time now) override;
  void on_timer(Verbs& verbs, Time now) override;
  Time timer() const override;

  void finish(RankTask& task, Time at) override;
  Nvlink& nvlink_of(uint32_t rank) override { return program().nvlink_of(rank); }
  JobBytes& bytes() override { return program().bytes(); }

  // Any server's call may lead to these two. The task is to have packets after all.
  void release(RankTask& task, Time now);
  void end(RankTask& task, Time at);
  // The reuse's own timer runs on one carrier.
  void wake(Time at);

  JobRun& run() const { return run_; }

 private:
  class EarlySignals;

  ServerProgram& program() const;
  void begin_released(Verbs& verbs, Time now);
  void hear_early(const Completion& done, Time now);

  TransferReuse& reuse_;
  JobRun& run_;
  uint32_t server_;
  std::unique_ptr<Carrier> inner_;
  std::deque<RankTask*> released_;
  std::deque<Completion> heard_early_;
  std::map<FlowId, int64_t> still_to_come_;  // Of the signals that were heard early.
  Time now_;
  Time reuse_due_ = Time::never();
};

}  // namespace rocelab
