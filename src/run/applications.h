// The applications that a scenario's traffic asks for: jobs, and those of `flows` entries.
#pragma once

#include <list>
#include <memory>
#include <vector>

#include "fabric/fabric.h"
#include "results/results.h"
#include "workload/generate.h"
#include "workload/graph/nvlink.h"

namespace rocelab {

class RunningJob;
class TransferReuse;

class Applications {
 public:
  // The fabric must have the workload's listed flows already. `reuse` is the fabric's, or null.
  Applications(const Scenario& scenario, const Workload& workload, Fabric& fabric,
               TransferReuse* reuse);
  ~Applications();

  // Whether some rank on the fabric will go on, even if no frame ever reaches it.
  bool have_plans() const;
  // Of the job that is furthest behind, from 0 to 1. Empty if no job has lasting queue pairs.
  std::optional<double> progress() const;
  // For when the fabric has stopped. It returns false if `goes_on` says no.
  bool run_on_ideal_fabrics(Time limit, const std::function<bool()>& goes_on);
  // Whether one that asked for an ideal network has more to do.
  bool have_ideal_plans() const;
  std::vector<const TransferReuse*> reuses_on_ideal_fabrics() const;
  // Before the run.
  void record_timelines();
  void add_to(Results& results) const;
  // Gives the jobs their causes, once the results have their ports.
  void explain(Results& results) const;

 private:
  const Workload& workload_;
  const Fabric& fabric_;
  // A bus and a NIC may be on different threads, so what runs on the one shares nothing with what
  // runs on the other.
  Nvlinks on_buses_;
  Nvlinks on_nics_;
  std::list<RunningJob> jobs_;
  std::vector<std::unique_ptr<Application>> of_flows_;
};

}  // namespace rocelab
