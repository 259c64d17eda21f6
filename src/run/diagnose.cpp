#include "run/diagnose.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"
#include "core/unit_text.h"
#include "fabric/switch/buffer_plan.h"

namespace rocelab {
namespace {

constexpr size_t kMostOfOneCode = 8;

std::string flow_name(const Topology& topology, const Results& results, size_t flow) {
  const FlowSpec& spec = results.flows[flow].spec;
  return fmt::format("flow {} ({} to {})", flow, topology.node(spec.source).name,
                     topology.node(spec.destination).name);
}

class Diagnosis {
 public:
  Diagnosis(const Scenario& scenario, const Results& results)
      : scenario_(scenario), topology_(scenario.topology), results_(results) {}

  std::vector<Finding> findings() && {
    check_failed_flows();
    check_stalled_flows();
    check_headroom();
    check_timeouts();
    check_cut_short();
    check_contention();
    return std::move(findings_);
  }

 private:
  struct Flows {
    int64_t count = 0;
    size_t first = 0;
  };

  template <class Predicate>
  Flows flows_where(Predicate predicate) const {
    const auto& flows = results_.flows;
    return {std::ranges::count_if(flows, predicate),
            static_cast<size_t>(std::ranges::find_if(flows, predicate) - flows.begin())};
  }

  std::string of_all(Flows flows) const {
    return fmt::format("{} of {}", fmt::group_digits(flows.count),
                       count_of(std::ssize(results_.flows), "flow"));
  }

  void add(std::string code, Severity severity, std::string where, std::string message) {
    findings_.push_back({std::move(code), severity, std::move(where), std::move(message)});
  }

  void add_for_flows(std::string code, Severity severity, Flows flows, std::string message) {
    add(std::move(code), severity, flow_name(topology_, results_, flows.first), std::move(message));
  }

  std::string where_frames_were_lost() const {
    const PortResult& worst = *std::ranges::max_element(results_.ports, {}, &PortResult::drops);
    if (worst.drops() == 0) {
      return "Nothing was dropped: ACKs were only late, or held by a pause. Raise "
             "hosts.nic_params.ack_timeout, or relieve the congestion.";
    }
    const PortEvents& events = worst.events;
    const int64_t most = std::max(
        {events.lost_on_link.frames, events.buffer_drops.frames, events.no_route_drops.frames});
    const char* cause = "arrived at {1} with no route left. Restore a path.";
    if (most == events.lost_on_link.frames)
      cause = "were lost on the link from {1}. Mend that link.";
    if (most == events.buffer_drops.frames) {
      cause = "arrived at {1} and found no room. Use PFC with enough headroom, or a controller.";
    }
    return fmt::format(fmt::runtime(std::string("The largest loss is {0} that ") + cause),
                       count_of(most, "frame"), topology_.place_name(worst.end));
  }

  void check_failed_flows() {
    const Flows failed = flows_where([](const FlowResult& flow) {
      return flow.outcome.state == SenderOutcome::State::kRetriesExhausted;
    });
    if (failed.count == 0) return;
    const FlowResult& first = results_.flows[failed.first];
    add_for_flows(
        "flows-unfinished", Severity::kError, failed,
        fmt::format("{} ran out of retries, and the slowdown figures leave them out. This "
                    "one gave up at {} with {} delivered. {}",
                    of_all(failed), rounded(first.outcome.end.since_zero()),
                    rounded(first.delivered), where_frames_were_lost()));
  }

  void check_stalled_flows() {
    if (results_.ending != Ending::kStalled) return;
    const Flows stalled = flows_where([](const FlowResult& flow) {
      return flow.outcome.state == SenderOutcome::State::kRunning;
    });
    std::vector<std::string> paused;
    for (const PortResult& port : results_.ports) {
      const bool listed = port.paused_at_end && topology_.node(port.end.node).is_switch;
      if (listed && paused.size() < kMostOfOneCode)
        paused.push_back(topology_.place_name(port.end));
    }
    const std::string cause =
        paused.empty()
            ? "They wait for ACKs that will never come, and no timer runs to send again. Set "
              "hosts.nic_params.ack_timeout."
            : fmt::format(
                  "PFC has deadlocked: {} stay paused, each waiting for another. Remove "
                  "the cycle in the routes, or turn PFC off.",
                  fmt::join(paused, ", "));
    add_for_flows("flows-unfinished", Severity::kError, stalled,
                  fmt::format("{} stalled for good, and the slowdown figures leave them out. {}",
                              of_all(stalled), cause));
  }

  bool peer_obeys_pauses(LinkEnd port) const {
    const NodeId peer = topology_.far_end(port).node;
    const PriorityMask obeyed = topology_.node(peer).is_switch
                                    ? scenario_.switch_at(peer).qos.lossless_priorities
                                    : scenario_.host(peer).nic.pause_priorities;
    return (scenario_.switch_at(port.node).qos.lossless_priorities & obeyed) != 0;
  }

  std::string headroom_mend(const PortResult& port) const {
    const Cable& cable = topology_.cable_at(port.end);
    if (!peer_obeys_pauses(port.end)) {
      return fmt::format("{} has PFC off, and ignores the pauses. Turn it on there.",
                         topology_.node(topology_.far_end(port.end).node).name);
    }
    if (cable.length_known) return "Lengthen the link's delay, from which the headroom is sized.";
    return "The switch is configured for a shorter cable than it has. Give the link by 'delay' "
           "to have headroom sized for it.";
  }

  void check_headroom() {
    std::vector<const PortResult*> ports;
    for (const PortResult& port : results_.ports) {
      if (port.overflow.frames > 0) ports.push_back(&port);
    }
    std::ranges::stable_sort(ports, std::greater(),
                             [](const PortResult* port) { return port->overflow.frames; });
    for (size_t i = 0; i < std::min(ports.size(), kMostOfOneCode); ++i) {
      const PortResult& port = *ports[i];
      const Bytes missing = std::max(port.overflow.in_worst_pause,
                                     headroom_needed(scenario_, port.end).size - port.headroom);
      std::string message =
          fmt::format("{} dropped, since the headroom of {} bytes is {} bytes too small. {}",
                      count_of(port.overflow.frames, "lossless frame"), port.headroom.count(),
                      missing.count(), headroom_mend(port));
      if (i + 1 == kMostOfOneCode && ports.size() > kMostOfOneCode) {
        message += fmt::format(" {} more ports did the same; see ports.csv.", ports.size() - i - 1);
      }
      add("headroom-too-small", Severity::kError, topology_.place_name(port.end), message);
    }
  }

  void check_timeouts() {
    const Flows delayed = flows_where([](const FlowResult& flow) {
      return flow.outcome.timeouts > 0 &&
             flow.outcome.state != SenderOutcome::State::kRetriesExhausted;
    });
    if (delayed.count == 0) return;
    const Duration timeout =
        scenario_.host(results_.flows[delayed.first].spec.source).nic.ack_timeout;
    add_for_flows("ack-timeouts", Severity::kWarning, delayed,
                  fmt::format("{} waited out the retransmission timer of {}. {}", of_all(delayed),
                              rounded(timeout), where_frames_were_lost()));
  }

  void check_cut_short() {
    const bool interrupted = results_.ending == Ending::kInterrupted;
    if (results_.ending != Ending::kStopTime && !interrupted) return;
    const Flows cut = flows_where([](const FlowResult& flow) {
      return flow.is_sized() &&
             (!flow.started() || flow.outcome.state == SenderOutcome::State::kRunning);
    });
    const std::string when = rounded(results_.end.since_zero());
    if (interrupted) {
      add("interrupted", Severity::kWarning, "run",
          fmt::format("The run was interrupted at {}, so these results are partial.", when));
    }
    if (cut.count == 0) return;
    add_for_flows(
        "flows-cut-short", Severity::kWarning, cut,
        fmt::format("{} had not finished when the run stopped at {}. The slowdown figures "
                    "leave them out, and so look better than they are. Run for longer.",
                    of_all(cut), when));
  }

  // Even a lone flow's frames can wait for a slightly longer one, or for an ACK.
  void check_contention() {
    constexpr int64_t kIncidentalFrames = 3;
    const Totals& totals = results_.totals;
    if (results_.ending == Ending::kControllerFault) return;
    if (totals.ecn_marks + totals.drops + totals.pause_frames > 0) return;
    const Bytes mtu = std::ranges::max(scenario_.host_settings, {}, &HostSettings::mtu).mtu;
    const auto queued = [&](const PortResult& port) {
      return port.queue.max > (mtu + 128_B) * kIncidentalFrames;
    };
    if (std::ranges::any_of(results_.ports, queued)) return;
    add("no-contention", Severity::kInfo, "fabric",
        "Nothing ever queued, so this run says nothing about the controller. Send from several "
        "hosts to one, or raise the load.");
  }

  const Scenario& scenario_;
  const Topology& topology_;
  const Results& results_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> diagnose(const Scenario& scenario, const Results& results) {
  return Diagnosis(scenario, results).findings();
}

Finding describe_fault(const Scenario& scenario, const Results& results,
                       const ControllerFault& fault) {
  constexpr std::array kCodes{"controller-crash", "controller-hang", "context-overflow"};
  const ControllerFault::Place& place = fault.place();
  Finding finding{kCodes.at(static_cast<size_t>(fault.kind())), Severity::kError, "controller",
                  fault.what()};
  if (place.nic != ControllerFault::kNone) finding.where = scenario.topology.node(place.nic).name;
  if (place.flow != ControllerFault::kNone) {
    finding.message +=
        fmt::format(" It was on {}, in {}, at {} ns.", finding.where,
                    flow_name(scenario.topology, results, place.flow), place.time.ns());
  } else if (place.nic != ControllerFault::kNone) {
    finding.message += fmt::format(" It was on {}, at {} ns.", finding.where, place.time.ns());
  }
  return finding;
}

}  // namespace rocelab
