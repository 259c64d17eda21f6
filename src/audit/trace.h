// What each kind of frame meets at each port that it crosses. Alike frames share one record, so
// its size follows the ports, not the paths.
#pragma once

#include <cstdint>
#include <map>
#include <memory_resource>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "routing/routes.h"
#include "scenario/scenario.h"

namespace rocelab {

enum class FrameRole : uint8_t { kData, kAck, kCnp };

struct FrameKind {
  FrameRole role = FrameRole::kData;
  uint8_t tos = 0;
  Bytes longest;
  std::set<NodeId> senders{};
};

// What a switch makes of a frame as it arrives.
struct Treatment {
  uint32_t kind = 0;
  uint8_t hop = 0;  // 1 at the first switch.
  uint8_t dscp = 0;
  uint8_t priority = 0;
  bool lossless = false;
  bool rewritten = false;
  std::optional<uint8_t> inner_dscp{};  // If it is in a tunnel, and `dscp` is the outer one.

  auto operator<=>(const Treatment&) const = default;
};

// The same frame, and its DSCPs as it leaves.
struct Departure : Treatment {
  uint8_t next_dscp = 0;
  std::optional<uint8_t> next_inner_dscp{};

  bool encapsulates() const { return next_inner_dscp && !inner_dscp; }
  bool operator==(const Departure&) const = default;
};

class PathTrace {
 public:
  // `scenario` must outlive it.
  explicit PathTrace(const Scenario& scenario);

  // The index of what this host sends in that role. `data_tos` is that of the flow's data.
  uint32_t kind_sent_by(NodeId host, FrameRole role, uint8_t data_tos);
  // Each records the passage. The second returns the DSCP that the frame leaves with.
  Treatment arrive(LinkEnd port, uint32_t kind, uint8_t hop, uint8_t dscp);
  uint8_t depart(LinkEnd port, const Treatment& treatment);
  // The same in two steps, for configured forwarding, where a frame may yet be dropped.
  Treatment treat(LinkEnd port, uint32_t kind, uint8_t hop, const FrameHeaders& frame) const;
  // `after` is what the network makes of the frame. This adds the port's own rewriting.
  FrameHeaders rewritten(LinkEnd port, const Treatment& treatment, FrameHeaders after) const;
  void record_arrival(LinkEnd port, const Treatment& treatment);
  void record_departure(LinkEnd port, const Treatment& treatment, const FrameHeaders& leaving);
  // The switch chooses among these equal ports, which are all fit for adaptive routing.
  void record_choice(NodeId at, std::span<const PortId> ports, const Treatment& treatment);
  // Along the one path that it takes.
  void follow_data(const FlowSpec& flow, const Routes& routes);

  const Scenario& scenario() const { return scenario_; }
  const std::vector<FrameKind>& kinds() const { return kinds_; }
  const FrameKind& kind_of(const Treatment& treatment) const { return kinds_[treatment.kind]; }
  const PortQos& qos_at(LinkEnd port) const { return *at(port).qos; }
  std::span<const Treatment> arrivals(LinkEnd port) const { return at(port).arrivals; }
  std::span<const Departure> departures(LinkEnd port) const { return at(port).departures; }
  // Of the frames that cross it either way, with any tunnel's headers.
  Bytes longest_at(LinkEnd port) const;
  bool carries_tunnel(LinkEnd port) const;
  // By switch, the ports without adaptive routing that share a route with ports that have it.
  const std::map<NodeId, std::set<PortId>>& unadaptive_ports() const { return unadaptive_; }
  // Of every switch, in order.
  const std::vector<LinkEnd>& switch_ports() const { return switch_ports_; }
  size_t index_of(LinkEnd port) const { return first_port_[port.node] + port.port; }

  uint32_t class_at(LinkEnd port, const Treatment& treatment) const {
    return qos_at(port).class_of_priority[treatment.priority];
  }
  Marking marking_at(LinkEnd port, const Treatment& treatment) const;

 private:
  struct PortRecord {
    const PortQos* qos = nullptr;
    std::pmr::vector<Treatment> arrivals;
    std::pmr::vector<Departure> departures;
  };

  const PortRecord& at(LinkEnd port) const { return records_[index_of(port)]; }
  void record_departure(LinkEnd port, const Departure& departure);
  void follow_walk(uint32_t kind, const FlowSpec& flow, const Routes& routes);

  const Scenario& scenario_;
  std::vector<FrameKind> kinds_;
  std::vector<size_t> first_port_;
  std::vector<LinkEnd> switch_ports_;
  // The ports' lists are freed together, which threads could not share.
  std::pmr::monotonic_buffer_resource memory_;
  std::vector<PortRecord> records_;
  std::map<NodeId, std::set<PortId>> unadaptive_;
};

}  // namespace rocelab
