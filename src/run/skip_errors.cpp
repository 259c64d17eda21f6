#include "run/skip_errors.h"

namespace rocelab {

void add_skip_errors(const SteadyDoubts& leaps, std::span<const TransferReuse* const> reuses,
                     Results& results) {
  Skipping& skipping = results.skipping;
  std::map<std::string_view, int64_t> of_transfers;
  skipping.samples = leaps.samples;
  double of_rows = 0;
  for (const TransferReuse* const reuse : reuses) {
    skipping.samples += reuse->samples();
    skipping.time_error = std::max(skipping.time_error, reuse->least_error());
    of_rows = std::max(of_rows, reuse->error_of_rows());
    for (const auto& [obstacle, count] : reuse->obstacles()) of_transfers[obstacle] += count;
  }
  const auto share_of = [](Duration doubt, Duration time) {
    return ratio(doubt, std::max(time, 1_ns));
  };
  double& of_time = skipping.time_error;
  Time end_of_jobs;
  for (const JobResult& job : results.jobs) {
    end_of_jobs = std::max(end_of_jobs, job.is_finished ? job.real.end : Time());
    const Duration length = job.real.end - job.job->start;
    // Its ranks had no end at which to give their doubts, but reuse kept those within this.
    if (!job.is_finished && skipping.is_approximate())
      of_time = std::max(of_time, TransferReuse::kTolerance);
    of_time = std::max(of_time, share_of(job.real.doubt, job.real.step) +
                                    (job.job->ideal ? 0 : share_of(leaps.of_jobs, length)));
  }
  // A leap may lie in any one row of a table.
  for (const CollectiveResult& row : results.collectives) {
    end_of_jobs = std::max(end_of_jobs, row.end);
    const Duration length = row.time.value_or(results.end - results.start) * row.job->iterations;
    of_time =
        std::max(of_time, of_rows + std::min(share_of(leaps.of_jobs, length), leaps.worst_of_jobs));
  }
  skipping.completion_error = std::max(of_time, leaps.lag);
  for (const auto& [flow, doubt] : leaps.of_flows) {
    skipping.completion_error =
        std::max(skipping.completion_error, share_of(doubt, results.flows[flow].lifetime()));
  }
  if (results.jobs.empty() && results.collectives.empty())
    skipping.completion_error = std::max(skipping.completion_error, leaps.worst_of_jobs);
  if (end_of_jobs < results.end) of_time = skipping.completion_error;
  const auto& obstacles = of_transfers.empty() ? leaps.obstacles : of_transfers;
  if (!obstacles.empty())
    skipping.obstacle =
        std::ranges::max_element(obstacles, {}, [](const auto& one) { return one.second; })->first;
}

}  // namespace rocelab
