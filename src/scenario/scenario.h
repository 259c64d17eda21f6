// The typed, validated description of a run.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cc/parameters.h"
#include "core/error.h"
#include "core/units.h"
#include "scenario/address.h"
#include "scenario/controller_choice.h"
#include "scenario/faults.h"
#include "scenario/host_route.h"
#include "scenario/profiles.h"
#include "scenario/qos.h"
#include "scenario/router_config.h"
#include "scenario/servers.h"
#include "scenario/switch_models.h"
#include "scenario/topology.h"
#include "scenario/tos.h"
#include "scenario/workload.h"

namespace rocelab {

constexpr Duration kLongestRun = 1'000'000_s;

constexpr Bytes kFrameChecksum = 4_B;
constexpr Bytes kEthernetFraming = 18_B;  // The header and checksum, which an MTU leaves out.
constexpr Bytes kVlanTag = 4_B;
constexpr Bytes kLongestRoceHeaders = 96_B;  // Linux leaves room for them in an MTU.

// Of a host whose NIC has a virtual machine or a TAP device behind it.
struct OutsideSettings {
  Position position;
  std::vector<std::string> taps;  // By port.
  Bytes memory = 256_MiB;
  bool uses_kvm = false;
  bool adds_rxe = true;
  std::vector<std::string> programs;  // Whole paths.
};

struct PathSelectorKind;
struct TransportKind;

struct HostSettings {
  NicProfile nic;
  const TransportKind* transport = nullptr;  // Null is RC.
  const PathSelectorKind* spray = nullptr;   // Null is oblivious, if the NIC sprays at all.
  bool asks_selective_repeat = false;        // Of its own accord, however the switches route.
  uint8_t tos = 0;
  std::optional<uint8_t> ack_tos;  // Empty answers in the class that the sender chose.
  // The NIC's own priority, for its PFC and, with a VLAN, for the tag.
  DscpMap priority_of_dscp = by_top_bits();
  bool trusts_dscp = true;
  bool link_pause = false;
  std::optional<uint16_t> vlan;
  Bytes link_mtu = kLargestMtu;
  Bytes mtu;
  Bytes message;
  ControllerChoice controller;
  std::map<uint8_t, Rate> vf_rates;  // On the wire, for all of a virtual function's flows together.

  // Only a lab reads these. The first two are by port, and may fall short.
  std::vector<std::string> devices;
  std::vector<std::vector<HostAddress>> addresses;
  std::vector<HostRoute> ip_routes;
  bool has_default_route = true;
  uint8_t cm_tos = 0;
  CardSettings card;
  OutsideSettings outside;

  // A run's hosts take any frame. A lab's must show an MTU that explains their RoCE MTU.
  Bytes shown_mtu() const;
  // Adaptive routing needs hosts that take packets in any order.
  void follow_routing(bool is_adaptive) {
    nic.selective_repeat = asks_selective_repeat || is_adaptive;
  }
  bool is_outside() const { return nic.backing != Backing::kModel; }

  // What goes on the wire when an application asks for this.
  uint8_t tos_sent(uint8_t asked) const { return nic.sets_ect ? with_ecn(asked, kEct0) : asked; }
  uint8_t tos_of_acks(uint8_t data_tos) const { return ack_tos ? tos_sent(*ack_tos) : data_tos; }
};

// Each replaces the configuration's, on every port that has a lossless priority.
struct PfcThresholds {
  std::optional<double> alpha;  // A power of two, as switches take it.
  std::optional<Bytes> xoff;
  std::optional<Bytes> xon;

  void apply_to(PortQos& port) const;
};

// What a scenario says of a switch, whatever its configuration does.
struct Shorthands {
  bool ecn = true;
  std::vector<EcnForSpeed> ecn_by_speed;
  std::optional<bool> pfc;
  PfcThresholds pfc_thresholds;
  std::optional<bool> adaptive_routing;

  Qos applied_to(Qos qos) const;
  // For someone who changes the configuration beneath them.
  std::vector<std::string> warnings() const;
};

struct SwitchSettings {
  AsicProfile asic;
  Qos qos;
  Position position;
  Shorthands shorthands{};                       // They are in `qos` already.
  bool is_assumed = false;                       // No configuration was given for it.
  Qos configured{};                              // Without the shorthands.
  std::shared_ptr<const RouterConfig> router{};  // Null if nothing of its forwarding was read.
  const SwitchModel* model = nullptr;            // Null if nothing states it.

  void configure(Qos given) {
    configured = std::move(given);
    qos = shorthands.applied_to(configured);
  }
};

struct StaticRoute {
  NodeId at = 0;
  NodeId destination = 0;
  std::vector<PortId> ports;
  Position position;
};

struct Capture {
  LinkEnd port;
  std::string file;  // In the output folder.
  Bytes snap_length;
  Time from;
  Time until = Time::never();
  Position position;
};

// Asks for every switch port's queue to be sampled from `from` to `until`, both included.
struct QueueSampling {
  Time from;
  Time until;
  Duration period;
  Duration snapshot_period;  // The counts so far are kept at each multiple of this.
};

// From `at` on, the hosts' flows run the controller of other host settings.
struct ControllerChange {
  Time at;
  std::vector<NodeId> hosts;
  uint32_t settings = 0;
};

struct SeriesSettings {
  std::optional<size_t> points;  // Empty, like no flows, leaves the choice to the run.
  std::vector<uint32_t> flows;
  Position position;
};

// Which packets a run need not simulate one by one.
enum class Skip : uint8_t {
  kNone,
  kExact,   // Only those that change no result.
  kSteady,  // Also those of steady periods, and of transfers that are like earlier ones.
};

struct Scenario {
  uint64_t seed = 1;
  Time stop = Time::never();
  Position stop_position;
  Skip skip = Skip::kExact;
  Topology topology;
  Servers servers;

  // Nodes with the same settings share an entry, found through `settings_of_node`.
  std::vector<HostSettings> host_settings;
  std::vector<SwitchSettings> switch_settings;
  std::vector<uint32_t> settings_of_node;

  bool ignores_configured_routes = false;  // Frames take shortest paths, whatever configs say.
  std::vector<StaticRoute> routes;
  std::vector<Traffic> traffic;  // Background entries come last.
  std::vector<Fault> faults;
  std::vector<HostFault> host_faults;
  Convergence convergence{};
  std::optional<Duration> silent_detection;  // Empty leaves it to BFD or BGP's hold time.
  std::vector<Capture> captures;
  std::vector<ControllerCommand> commands;
  std::vector<ControllerChange> controller_changes;
  SeriesSettings series;

  std::optional<uint32_t> log_events_of;  // A flow.
  Position log_events_position;
  bool log_pauses = false;
  std::optional<QueueSampling> queue_sampling;

  const HostSettings& host(NodeId id) const { return host_settings[settings_of_node[id]]; }
  // Its index in `host_settings`, after the changes of controller up to then.
  uint32_t settings_at(NodeId host, Time time) const;
  std::vector<LinkId> links_of(const Fault& fault) const;
  const SwitchSettings& switch_at(NodeId id) const { return switch_settings[settings_of_node[id]]; }

  // Whether any switch does.
  bool routes_adaptively() const;

  // These two are for a switch's port, whose settings are `qos`.
  const PortQos& qos_at(LinkEnd port) const;
  uint8_t priority_at(LinkEnd port, const PortQos& qos, uint32_t dscp) const;
  DscpMap priorities_at(LinkEnd port, const PortQos& qos) const;

  // The host whose VLAN tag this port's link carries, if any. Links between switches have none.
  const HostSettings* tagging_host(LinkEnd port) const;
  Framing framing_at(LinkEnd port) const;
  Bytes mtu_of(LinkEnd port) const;
  // That can cross the port's link.
  Bytes longest_frame(LinkEnd port) const;
  // By the port, when they come as PFC frames or as pauses of the whole link.
  PriorityMask pauses_obeyed(LinkEnd port, bool whole_link) const;

  // Whether frames or flaps may go on long after the flows are over.
  bool outlasts_its_flows() const {
    return !host_faults.empty() ||
           std::ranges::any_of(faults, [](const Fault& fault) { return fault.flap.has_value(); }) ||
           (!traffic.empty() && std::holds_alternative<Background>(traffic.back().pattern));
  }

  Duration latency_of(NodeId id) const {
    return topology.node(id).is_switch ? switch_at(id).asic.latency : host(id).nic.latency;
  }
  // From the end of a frame's transmission at `from` until the far node acts on it.
  Duration flight_time(LinkEnd from) const {
    return topology.cable_at(from).delay + latency_of(topology.far_end(from).node);
  }
};

// The largest RoCE MTU that Linux would use on such a link. Zero if there is none.
Bytes roce_mtu_within(Bytes link_mtu);

}  // namespace rocelab
