// A job, run again message by message on networks that are each a step nearer to the real one. What
// each adds to the step is what that step costs.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>

#include "run/ideal_routes.h"
#include "run/job_links.h"

namespace rocelab {

// One link between switches, or several that frames are spread over.
struct LinkPool {
  JobLinks::Stage ports{};
  Rate speed{};
  Rate offered{};  // What the NICs at the ends of its flows could put on it.
  std::vector<FlowId> flows{};
};

struct JobReplay {
  JobTimes times{};
  // Only those that could be a bottleneck.
  std::vector<LinkPool> pools{};
  std::vector<std::vector<uint32_t>> pools_of_flow{};
};

class JobReplays {
 public:
  using GoesOn = std::function<bool()>;
  enum Network : uint8_t {
    kIdeal,
    kSpread,    // The fabric's links at their usual speeds, with every flow spread over all paths.
    kHashed,    // With the paths that the flows had.
    kLong,      // With the links that are unusually long.
    kDegraded,  // With the links that were slow or down.
    kNetworks
  };

  // Less than this share of a step is not worth a name.
  static constexpr double kLeastShare = 0.01;

  // The references must outlive it. It reuses transfers' times if the run did.
  JobReplays(const PlannedJob& planned, const Scenario& scenario, const Baselines& baselines,
             bool reuses)
      : planned_(planned), scenario_(scenario), baselines_(baselines), reuses_(reuses) {}

  // `real` has a step. `spreads` is by flow. `has_queued` is of any port in the run. It returns
  // false if `goes_on` says no.
  bool run(const JobTimes& real, std::vector<bool> spreads, bool has_queued, const GoesOn& goes_on);

  const JobReplay& on(Network network) const { return replays_[network]; }
  // A likeness of the run without its faulty links: on the hashed network, each queue pair that
  // they did not touch keeps the pace that it really had. Empty if that adds nothing.
  const std::optional<JobTimes>& mended() const { return mended_; }
  // A link that is slow, long or down is on its way or its ACKs', or sent others onto it.
  bool is_touched(FlowId flow) const { return !touched_.empty() && touched_[flow]; }
  // On the ideal network. Each is empty if the job has nothing of the kind.
  std::optional<Duration> step_without_stragglers() const { return without_stragglers_; }
  std::optional<Duration> step_with_even_experts() const { return with_even_experts_; }
  // Null for a job that does not use the fabric.
  JobLinks* links() const { return links_.get(); }
  bool spreads(FlowId flow) const { return spreads_[flow]; }

 private:
  std::optional<JobTimes> replay(const PlannedJob& planned, std::vector<IdealRoute> routes,
                                 const GoesOn& goes_on) const;
  bool run_on_links(const JobTimes& real, const std::vector<IdealRoute>& ideal,
                    const GoesOn& goes_on);
  bool run_mended(const JobTimes& real, std::vector<IdealRoute> hashed, const GoesOn& goes_on);
  bool meets_a_faulty_link(FlowId flow) const;
  Duration extra_delay_of(FlowId flow, bool after_failures, bool is_reply) const;
  std::vector<IdealRoute> lay_out(Network network, std::vector<IdealRoute> routes,
                                  const JobTimes& real);
  Rate speed_of_stage(const JobLinks::Stage& stage, Network network) const;
  bool run_evened(const GoesOn& goes_on);
  std::optional<Duration> step_of(GraphJob job, const GoesOn& goes_on) const;

  const PlannedJob& planned_;
  const Scenario& scenario_;
  const Baselines& baselines_;
  bool reuses_;
  int64_t steps_ = 0;
  std::vector<bool> spreads_;
  bool has_queued_ = false;
  std::vector<bool> touched_;
  std::optional<JobTimes> mended_;
  std::unique_ptr<JobLinks> links_;
  std::array<JobReplay, kNetworks> replays_;
  std::optional<Duration> without_stragglers_;
  std::optional<Duration> with_even_experts_;
};

}  // namespace rocelab
