#include "traffic/generate.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/random.h"
#include "traffic/collectives.h"
#include "traffic/sizes.h"

namespace rocelab {
namespace {

// RoCE takes source ports from the top quarter of the range.
constexpr uint16_t kFirstSourcePort = 0xc000;

// Adds the flows of one traffic entry.
class Generator {
 public:
  Generator(const Scenario& scenario, size_t entry, Workload& workload)
      : topology_(scenario.topology),
        position_(scenario.traffic[entry].position),
        random_(scenario.seed, Stream::kTraffic, entry),
        entropy_(scenario.seed, Stream::kEntropy, entry),
        flows_(workload.flows),
        ranks_(workload.ranks) {}

  void operator()(const FlowGroup& group) {
    expect(static_cast<double>(group.sources.size() * group.destinations.size()) *
           static_cast<double>(group.qps));
    for (const NodeId source : group.sources) {
      for (const NodeId destination : group.destinations) {
        if (source != destination) add(source, destination, group.size, group.start, group.qps);
      }
    }
  }

  void operator()(const Permutation& permutation) {
    const std::vector<NodeId>& hosts = permutation.hosts;
    expect(static_cast<double>(hosts.size()) * static_cast<double>(permutation.qps));
    std::vector<NodeId> partners = hosts;
    const auto has_fixed_point = [&] {
      return std::ranges::mismatch(hosts, partners, std::not_equal_to()).in1 != hosts.end();
    };
    while (has_fixed_point()) random_.sample(partners, partners.size());
    for (size_t i = 0; i < hosts.size(); ++i) {
      add(hosts[i], partners[i], permutation.size, permutation.start, permutation.qps);
    }
  }

  void operator()(const Poisson& poisson) {
    const std::vector<NodeId>& hosts = poisson.hosts;
    const size_t first = flows_.size();
    const double flows_per_byte = poisson.load / mean_size(poisson.sizes);
    const double capacity = std::accumulate(
        hosts.begin(), hosts.end(), 0.0,
        [&](double sum, NodeId host) { return sum + capacity_of(host, poisson.duration); });
    expect(capacity * flows_per_byte);
    for (size_t from = 0; from < hosts.size(); ++from) {
      arrivals(poisson, capacity_of(hosts[from], poisson.duration) * flows_per_byte, [&](Time at) {
        const size_t to = (from + 1 + random_.below(hosts.size() - 1)) % hosts.size();
        add(hosts[from], hosts[to], draw_size(poisson.sizes, random_), at, 1);
      });
    }
    if (poisson.incast) add_incasts(poisson, *poisson.incast, capacity);
    std::ranges::stable_sort(flows_.begin() + static_cast<ptrdiff_t>(first), flows_.end(), {},
                             &FlowSpec::start);
  }

  void operator()(const Collective& job) {
    expect(most_flows_of(job));
    const auto add_flow = [&](NodeId from, NodeId to, Bytes size, Bytes chunk) {
      add(from, to, size, job.start, 1);
      flows_.back().chunk = chunk;
      return static_cast<uint32_t>(flows_.size() - 1);
    };
    std::ranges::move(plan_collective(job, add_flow), std::back_inserter(ranks_));
  }

  void operator()(const Trace& trace) {
    expect(static_cast<double>(trace.flows.size()));
    flows_.insert(flows_.end(), trace.flows.begin(), trace.flows.end());
  }

  void operator()(const Background& background) {
    constexpr uint16_t kDiscardPort = 9;
    const size_t first = flows_.size();
    (*this)(FlowGroup{background.sources, background.destinations, kEndless, background.start});
    for (FlowSpec& flow : std::span(flows_).subspan(first)) {
      flow.destination_port = kDiscardPort;
      flow.tos = background.tos;
      const bool is_cabled = !topology_.node(flow.source).links.empty();
      flow.background_rate = std::min(
          background.rate, is_cabled ? topology_.cable_at({flow.source, 0}).speed : kFastestLink);
      if (background.duration) {
        flow.size = std::max(bytes_sent_in(*background.duration, flow.background_rate), 1_B);
      }
    }
  }

 private:
  void add_incasts(const Poisson& poisson, const IncastOverlay& incast, double capacity) {
    const double flows = capacity * incast.load / static_cast<double>(incast.size.count());
    expect(flows);
    const auto senders = static_cast<size_t>(incast.senders);
    std::vector<NodeId> chosen = poisson.hosts;
    arrivals(poisson, flows / static_cast<double>(senders), [&](Time at) {
      random_.sample(chosen, senders + 1);
      for (size_t i = 1; i <= senders; ++i) add(chosen[i], chosen[0], incast.size, at, 1);
    });
  }

  // Calls `arrive` at the instants of a Poisson process with this expected count.
  template <class Arrive>
  void arrivals(const Poisson& poisson, double expected, Arrive arrive) {
    double progress = random_.exponential();
    while (progress < expected) {
      const Duration offset = poisson.duration.scaled(progress / expected);
      arrive(poisson.start + Duration::from_ns(offset.ns()));
      progress += random_.exponential();
    }
  }

  // The bytes that the host's links could send in this time.
  double capacity_of(NodeId host, Duration time) const {
    Rate rate;
    for (const LinkId link : topology_.node(host).links)
      rate += topology_.links()[link].cable.speed;
    return static_cast<double>(rate.bps()) / 8 * time.seconds();
  }

  void add(NodeId source, NodeId destination, Bytes size, Time start, int64_t qps) {
    for (int64_t qp = 0; qp < qps; ++qp) {
      FlowSpec& flow = flows_.emplace_back();
      flow.source = source;
      flow.destination = destination;
      flow.size = size;
      flow.start = start;
      flow.source_port = static_cast<uint16_t>(entropy_.next()) | kFirstSourcePort;
    }
  }

  void expect(double more) const {
    const double total = static_cast<double>(flows_.size()) + more;
    if (total <= static_cast<double>(kMostFlows)) return;
    throw InputError(position_,
                     fmt::format("this brings the run to about {:.3g} flows, and the limit is {}",
                                 total, fmt::group_digits(kMostFlows)),
                     "Use fewer hosts or queue pairs, a lower load or a shorter duration.");
  }

  const Topology& topology_;
  const Position& position_;
  Random random_;
  Random entropy_;
  std::vector<FlowSpec>& flows_;
  std::vector<RankPlan>& ranks_;
};

}  // namespace

Position Workload::position_of(size_t flow, const Scenario& scenario) const {
  const auto entry = std::ranges::upper_bound(entry_ends, flow) - entry_ends.begin();
  Position position = scenario.traffic[static_cast<size_t>(entry)].position;
  if (flows[flow].line > 0) position.line = flows[flow].line;
  return position;
}

Workload generate_workload(const Scenario& scenario) {
  Workload workload;
  for (size_t entry = 0; entry < scenario.traffic.size(); ++entry) {
    const size_t first = workload.flows.size();
    std::visit(Generator(scenario, entry, workload), scenario.traffic[entry].pattern);
    for (FlowSpec& flow : std::span(workload.flows).subspan(first))
      flow.slot = scenario.traffic[entry].slot;
    workload.entry_ends.push_back(workload.flows.size());
  }
  return workload;
}

}  // namespace rocelab
