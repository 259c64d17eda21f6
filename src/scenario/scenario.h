// The typed, validated description of a run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cc/parameters.h"
#include "core/error.h"
#include "core/units.h"
#include "scenario/controller_choice.h"
#include "scenario/profiles.h"
#include "scenario/qos.h"
#include "scenario/topology.h"
#include "scenario/workload.h"

namespace rocelab {

constexpr Duration kLongestRun = 1'000'000_s;

struct HostSettings {
  NicProfile nic;
  uint8_t tos = 0;
  Bytes mtu;
  Bytes message;
  ControllerChoice controller;
};

struct SwitchSettings {
  AsicProfile asic;
  Qos qos;
  Position position;
};

// Acts on what `from` sends to `to`, over every link between them; `down` cuts both directions.
struct Fault {
  NodeId from = 0;
  NodeId to = 0;
  double drop = 0;
  double mark = 0;
  bool down = false;
  Time at;
  Time until = Time::never();
};

// Asks for every switch port's queue to be sampled from `from` to `until`, both included.
struct QueueSampling {
  Time from;
  Time until;
  Duration period;
  Duration snapshot_period;  // The counts so far are kept at each multiple of this.
};

struct Scenario {
  uint64_t seed = 1;
  Time stop = Time::never();
  Position stop_position;
  Topology topology;

  // Nodes with the same settings share an entry, found through `settings_of_node`.
  std::vector<HostSettings> host_settings;
  std::vector<SwitchSettings> switch_settings;
  std::vector<uint32_t> settings_of_node;

  std::vector<Traffic> traffic;
  std::vector<Fault> faults;
  std::vector<ControllerCommand> commands;

  std::optional<uint32_t> log_events_of;  // A flow.
  Position log_events_position;
  bool log_pauses = false;
  std::optional<QueueSampling> queue_sampling;

  const HostSettings& host(NodeId id) const { return host_settings[settings_of_node[id]]; }
  const SwitchSettings& switch_at(NodeId id) const { return switch_settings[settings_of_node[id]]; }

  const Framing& framing_of(NodeId id) const {
    return topology.node(id).is_switch ? switch_at(id).asic.framing : host(id).nic.framing;
  }
  Duration latency_of(NodeId id) const {
    return topology.node(id).is_switch ? switch_at(id).asic.latency : host(id).nic.latency;
  }
  // From the end of a frame's transmission at `from` until the far node acts on it.
  Duration flight_time(LinkEnd from) const {
    return topology.cable_at(from).delay + latency_of(topology.far_end(from).node);
  }
};

}  // namespace rocelab
