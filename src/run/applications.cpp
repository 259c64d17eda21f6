#include "run/applications.h"

#include <algorithm>

#include "run/running_job.h"
#include "workload/applications.h"

namespace rocelab {

Applications::Applications(const Scenario& scenario, const Workload& workload, Fabric& fabric,
                           TransferReuse* reuse)
    : workload_(workload), fabric_(fabric) {
  for (const PlannedJob& planned : workload.jobs)
    jobs_.emplace_back(planned, scenario, fabric, planned.job->uses_bus() ? on_buses_ : on_nics_,
                       reuse);
  for (size_t entry = 0; entry < workload.entries.size(); ++entry) {
    const ApplicationKind* const kind = scenario.traffic[entry].application;
    if (kind == nullptr) continue;
    FlowId flow = workload.entries[entry].first;
    for (const FlowSpec& spec : workload.entries[entry].listed) {
      Application& application = *of_flows_.emplace_back(kind->make(flow, spec));
      fabric.listen(flow++, spec.source, {&application});
      fabric.change_nic(spec.source,
                        [&](Nic& nic) { nic.endpoints().add_application(application); });
    }
  }
}

Applications::~Applications() = default;

bool Applications::have_plans() const {
  return fabric_.has_plans_on_buses() || std::ranges::any_of(jobs_, [](const RunningJob& job) {
           return job.is_on_fabric() && job.run().has_plans();
         });
}

bool Applications::have_ideal_plans() const {
  return std::ranges::any_of(jobs_, [](const RunningJob& job) { return job.has_ideal_events(); });
}

std::vector<const TransferReuse*> Applications::reuses_on_ideal_fabrics() const {
  std::vector<const TransferReuse*> reuses;
  for (const RunningJob& job : jobs_)
    if (job.own_reuse() != nullptr) reuses.push_back(job.own_reuse());
  return reuses;
}

std::optional<double> Applications::progress() const {
  std::optional<double> least;
  for (const RunningJob& job : jobs_) {
    if (job.is_on_fabric() && std::holds_alternative<TextbookTransfers>(job.run().job().transfers))
      continue;
    least = std::min(least.value_or(1), job.run().progress());
  }
  return least;
}

bool Applications::run_on_ideal_fabrics(Time limit, const std::function<bool()>& goes_on) {
  return std::ranges::all_of(
      jobs_, [&](RunningJob& job) { return job.run_on_ideal_fabric(limit, goes_on); });
}

void Applications::record_timelines() {
  for (RunningJob& job : jobs_) job.record_timeline();
}

void Applications::explain(Results& results) const {
  for (const RunningJob& job : jobs_) job.explain(workload_, results);
}

void Applications::add_to(Results& results) const {
  for (const RunningJob& job : jobs_) job.add_to(results);
}

}  // namespace rocelab
