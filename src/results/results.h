// All that a run found. Nothing here depends on the machine or the wall clock.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/finding.h"
#include "core/units.h"
#include "results/congestion.h"
#include "results/fault_cost.h"
#include "results/flow_log.h"
#include "results/job_result.h"
#include "results/outage_losses.h"
#include "results/pcc_report.h"
#include "results/skipping.h"
#include "results/tracks.h"
#include "scenario/workload.h"

namespace rocelab {

struct PortResult {
  LinkEnd end;
  FrameCount sent;
  FrameCount received;
  PortEvents events;
  double utilization = 0;
  Duration paused;
  bool paused_at_end = false;
  std::vector<QosCounters> qos;  // For a host, only the pauses.
  // Only a switch has the rest.
  DepthSummary queue;
  Headroom headroom;
  HeadroomOverflow overflow;
  std::optional<PortId> cause_of_pauses;

  QosCounters row(uint32_t index) const {
    const auto found = std::ranges::find(qos, index, &QosCounters::index);
    return found == qos.end() ? QosCounters() : *found;
  }
  int64_t total(int64_t ClassCounters::*counter) const {
    int64_t sum = 0;
    for (const QosCounters& counters : qos) sum += counters.queue.*counter;
    return sum;
  }
  int64_t drops() const {
    return events.lost_on_link.frames + events.buffer_drops.frames + events.no_route_drops.frames;
  }
};

struct Percentiles {
  double p50 = 0;
  double p95 = 0;
  double p99 = 0;
};

// The region that came nearest to some threshold, or went farthest past it.
struct Closest {
  LinkEnd port;
  uint8_t index = 0;
  bool is_ingress = false;
  Fill fill;
};

struct Totals {
  int64_t packet_hops = 0;
  int64_t finished_flows = 0;
  int64_t unfinished_flows = 0;  // They have a size, and were due to start before the end.
  int64_t controlled_flows = 0;
  Rate goodput;
  std::optional<double> fairness;       // Jain's index of the flows' goodputs.
  std::optional<Percentiles> slowdown;  // Of the flows that finished.
  // With the unfinished too, if there are any: as if they had just finished, and as if they never
  // would, which may give infinity.
  std::optional<std::pair<Percentiles, Percentiles>> slowdown_bounds;
  DepthSummary queue;
  std::optional<LinkEnd> busiest_port;
  std::optional<Closest> closest_to_mark;
  std::optional<Closest> closest_to_pause;
  std::optional<Closest> closest_to_drop;
  int64_t drops = 0;
  int64_t buffer_drops = 0;
  int64_t pause_frames = 0;
  Duration paused;  // Of the port that was paused for longest.
  int64_t ecn_marks = 0;
  int64_t cnps = 0;
  int64_t retransmitted_packets = 0;
  int64_t timeouts = 0;
};

// Payload.
struct BackgroundTotals {
  Bytes sent;
  Bytes delivered;
};

struct PauseRecord {
  Time time;
  LinkEnd receiver;
  bool stops = false;
};

// How many samples found a port's queues holding each whole number of kilobytes.
struct QueueSnapshot {
  Time time;
  LinkEnd port;
  std::vector<int64_t> counts;
};

// What NCCL chose for a collective, in its own words.
struct CollectiveChoice {
  std::string_view algorithm;
  std::string_view protocol;
  int64_t channels = 0;
};

struct CollectiveResult {
  const Collective* job = nullptr;
  std::optional<Duration>
      time;                // Of an iteration, until its last rank is done. Empty if unfinished.
  Time end{};              // Of its last iteration so far.
  bool has_plans = false;  // It would go on, even with no flow running.
  std::optional<CollectiveChoice> choice{};

  // As nccl-tests defines them.
  Rate algorithm_bandwidth() const { return rate_of(job->size, time.value_or(Duration())); }
  Rate bus_bandwidth() const {
    const double share = 1 - 1 / static_cast<double>(job->hosts.size());
    if (job->op == Collective::Op::kBroadcast) return algorithm_bandwidth();
    return algorithm_bandwidth().scaled(job->op == Collective::Op::kAllReduce ? 2 * share : share);
  }
};

// A value for each bucket, in the units of results/tracks.h.
using Samples = std::vector<int64_t>;

struct FlowSeries {
  FlowId flow = 0;
  Samples sent;
  Samples resent;
  Samples rate;
  Samples rtt;
  FlowTrack track;
};

// The limit of an ingress group that feeds a queue. Several groups together can fill it deeper.
struct GroupLimit {
  LinkEnd port;
  uint8_t group = 0;
  bool pauses = false;  // Otherwise it drops.
  Bytes level;
  int64_t feeders = 1;  // It is the one of so many that came closest to its limit.
};

// Levels are scaled from cells to the frames that the queue held.
struct QueueSeries {
  LinkEnd port;
  uint8_t index = 0;
  Samples depth;
  Timeline timeline;
  std::optional<Bytes> ecn_min{};
  std::optional<Bytes> ecn_max{};
  std::optional<Bytes> drop{};
  std::optional<GroupLimit> ingress{};
};

// All samples are on one grid. The timelines that they come from are often finer.
struct Series {
  TimeGrid grid;
  size_t buckets = 0;
  Samples acked;
  Samples marks;
  Samples cnps;
  Samples pauses;
  Samples drops;
  Samples resent;
  Signals signals;
  std::vector<FlowSeries> flows;
  std::vector<QueueSeries> queues;  // The busiest, and then the deepest.
};

// A controller's fault that a lab outlived.
struct SurvivedFault {
  Time at;
  NodeId node = 0;
  std::string code;
};

// A command that was typed in a lab.
struct TypedCommand {
  Time at;
  std::string node;  // Empty for the lab as a whole.
  std::string line;
};

enum class Ending : uint8_t { kFlowsOver, kStopTime, kStalled, kInterrupted, kControllerFault };

struct Results {
  Ending ending = Ending::kFlowsOver;
  Time start;  // Of the first flow.
  Time end;
  FlowLog flows;
  std::vector<PortResult> ports;  // In order of node and port.
  std::optional<BackgroundTotals> background;
  std::vector<CollectiveResult> collectives;
  std::vector<JobResult> jobs;
  std::optional<Series> series;
  std::vector<Deadlock> deadlocks;
  std::vector<Overload> overloads;
  LostKinds lost_kinds;
  OutageLosses outage_losses;
  std::optional<FaultCost> fault_cost;  // If it was asked for.
  std::vector<TypedCommand> commands;   // Only those that changed the fabric.
  std::vector<SurvivedFault> survived_faults;
  Totals totals;
  Skipping skipping;
  std::string digest;
  std::vector<Finding> findings;
  std::vector<PccReport> controllers;
  std::vector<PauseRecord> pauses;
  std::vector<QueueSnapshot> queue_snapshots;

  const PortResult& port(LinkEnd place) const {
    return *std::ranges::lower_bound(ports, place, {}, &PortResult::end);
  }
};

}  // namespace rocelab
