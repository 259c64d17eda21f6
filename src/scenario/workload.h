// The traffic that a scenario asks for, before any random choice is made.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "core/error.h"
#include "core/units.h"
#include "scenario/collective.h"
#include "scenario/topology.h"

namespace rocelab {

constexpr int64_t kMostFlows = 10'000'000;
constexpr Bytes kLargestFlow = 1'000'000'000_MB;
// As a flow's size: it sends until the run stops.
constexpr Bytes kEndless = kLargestFlow * 1000;
constexpr uint16_t kRoceUdpPort = 4791;

using FlowId = uint32_t;

// A job's short note, such as NCCL's clear-to-send, which takes next to nothing of a link.
constexpr Bytes kSignalSize = 64_B;
constexpr bool is_a_signal(Bytes message) { return message <= kSignalSize; }

// What one queue pair sends.
struct FlowSpec {
  NodeId source = 0;
  NodeId destination = 0;
  Bytes size;
  Time start;
  uint16_t source_port = 0;
  uint16_t destination_port = kRoceUdpPort;
  std::optional<uint8_t> tos;   // Empty takes the host's.
  std::optional<uint8_t> slot;  // Likewise.
  std::optional<uint8_t> vf{};  // Empty is the physical function.
  int line = 0;                 // In a trace file.
  Rate background_rate{};
  Bytes chunk{};  // If it is set, an application posts the messages, usually of this size.
  // The ports that a server's ends must use. Empty leaves the choice to the routes.
  std::optional<uint16_t> source_nic{};
  std::optional<uint16_t> destination_nic{};
  // A job keeps it open, idle or not, until the job ends. It has no size, and so no slowdown.
  bool is_lasting = false;

  // Then it is no queue pair, but UDP at that rate.
  bool is_background() const { return !background_rate.is_zero(); }
};

// A cumulative distribution, linear between its points.
struct SizePoint {
  Bytes size;
  double share = 0;
};
using SizeDistribution = std::vector<SizePoint>;

// From each source to each destination other than itself.
struct FlowGroup {
  std::vector<NodeId> sources;
  std::vector<NodeId> destinations;
  Bytes size;
  Time start;
  int64_t qps = 1;
  std::optional<uint8_t> tos{};  // Empty takes the host's.
};

// Each host sends to one other, and receives from one.
struct Permutation {
  std::vector<NodeId> hosts;
  Bytes size;
  Time start;
  int64_t qps = 1;
};

struct IncastOverlay {
  int64_t senders = 0;
  Bytes size;
  double load = 0;
};

// A load is payload, as a share of the hosts' line rate.
struct Poisson {
  std::vector<NodeId> hosts;
  SizeDistribution sizes;
  double load = 0;
  Time start;
  Duration duration;
  std::optional<IncastOverlay> incast;
};

struct Trace {
  std::vector<FlowSpec> flows;
};

// UDP at a steady rate, which takes no notice of marks or loss.
struct Background {
  std::vector<NodeId> sources;
  std::vector<NodeId> destinations;
  Rate rate;  // On the wire, for each pair.
  uint8_t tos = 0;
  Time start;
  std::optional<Duration> duration;
};

struct ApplicationKind;
struct GraphJob;
using SharedJob = std::shared_ptr<const GraphJob>;

struct Traffic {
  std::variant<FlowGroup, Permutation, Poisson, Trace, Background, SharedJob> pattern;
  Position position;
  std::optional<uint8_t> slot{};
  std::optional<uint8_t> vf{};
  const ApplicationKind* application = nullptr;  // Null posts each flow whole, at its start.

  // Null unless it is a collective, a training job or a trace of operations.
  const GraphJob* job() const {
    const SharedJob* const shared = std::get_if<SharedJob>(&pattern);
    return shared == nullptr ? nullptr : shared->get();
  }
};

}  // namespace rocelab
