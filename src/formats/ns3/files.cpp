#include "formats/ns3/files.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/unit_text.h"
#include "formats/section.h"
#include "formats/words.h"
#include "scenario/scenario.h"

namespace rocelab {
namespace {

constexpr uint16_t kFirstSourcePort = 10000;

NodeId node_of(const Value& word, size_t nodes) {
  return static_cast<NodeId>(integer_of(word, 0, static_cast<int64_t>(nodes) - 1));
}

NodeId host_of(const Value& word, const Topology& topology) {
  const NodeId id = node_of(word, topology.nodes().size());
  if (topology.node(id).is_switch) {
    refuse(word, fmt::format("node {} is a switch", id), "Flows run between hosts.");
  }
  return id;
}

// ns-3 rounds the nearest double down, which makes 2.001 s into 2000999999 ns.
Time start_of(const Value& word) {
  const long double seconds = parse_number(word.text, word.position);
  if (seconds > kLongestRun.seconds()) {
    refuse(word, fmt::format("a flow cannot start at {} s", word.text),
           "Give the time in seconds.");
  }
  return Time(Duration::from_ns(static_cast<int64_t>(std::floor(seconds * 1e9L))));
}

// ns-3 ignores what follows the last record, and its own files keep notes there.
void remark_on_extra_records(const Words& words, std::string_view records, Inputs& inputs) {
  if (words.at_end() || !plain_number(words.peek())) return;
  inputs.remark(words.position(),
                fmt::format("The {} from here on are past the count in the first line, and are "
                            "ignored, as in ns-3. Raise the count to use them.",
                            records));
}

}  // namespace

Topology read_ns3_topology(const TextFile& file, double loss, Inputs& inputs) {
  Words words(file);
  const auto nodes = static_cast<size_t>(integer_of(words.take("node count"), 2, kMostNodes));
  const int64_t switches = integer_of(words.take("switch count"), 0, static_cast<int64_t>(nodes));
  const int64_t links = integer_of(words.take("link count"), 1, kMostLinks);
  std::vector<bool> is_switch(nodes);
  for (int64_t i = 0; i < switches; ++i) is_switch[node_of(words.take("switch"), nodes)] = true;

  Topology topology;
  for (size_t id = 0; id < nodes; ++id) topology.add_node(std::to_string(id), is_switch[id]);
  for (int64_t i = 0; i < links; ++i) {
    const NodeId a = node_of(words.take("link's first node"), nodes);
    const Value second = words.take("link's second node");
    const NodeId b = node_of(second, nodes);
    Cable cable;
    cable.speed = rate_of(words.take("link rate"), kSlowestLink, kFastestLink);
    cable.sized_for = cable.delay =
        duration_of(words.take("link delay"), kShortestDelay, kLongestDelay);
    cable.loss = fraction_of(words.take("link loss"));
    if (cable.loss == 0) cable.loss = loss;
    if (a == b) refuse(second, fmt::format("node {} is linked to itself", a), "Remove the link.");
    if (std::max(std::ssize(topology.node(a).links), std::ssize(topology.node(b).links)) >=
        kMostNodes) {
      refuse(second, "a node has too many links", fmt::format("The limit is {}.", kMostNodes));
    }
    topology.add_link(a, b, cable);
  }
  remark_on_extra_records(words, "links", inputs);
  return topology;
}

Trace read_ns3_flows(const TextFile& file, const Topology& topology, Inputs& inputs) {
  Words words(file);
  const int64_t count = integer_of(words.take("flow count"), 0, kMostFlows);
  Trace trace;
  std::unordered_map<uint64_t, uint16_t> earlier_flows;
  for (int64_t i = 0; i < count; ++i) {
    FlowSpec& flow = trace.flows.emplace_back();
    flow.line = words.position().line;
    flow.source = host_of(words.take("flow's source"), topology);
    const Value destination = words.take("flow's destination");
    flow.destination = host_of(destination, topology);
    flow.tos =
        static_cast<uint8_t>(integer_of(words.take("flow's class"), 0, kPriorities - 1) << 5 | 2);
    flow.destination_port = static_cast<uint16_t>(integer_of(words.take("flow's port"), 0, 65535));
    flow.size = bytes_of(words.take("flow's size"), 1_B, kLargestFlow);
    flow.start = start_of(words.take("flow's start"));
    flow.source_port = static_cast<uint16_t>(
        kFirstSourcePort + earlier_flows[uint64_t{flow.source} << 32U | flow.destination]++);
    if (flow.source == flow.destination) {
      refuse(destination, fmt::format("host {} sends a flow to itself", flow.source),
             "Give it another destination.");
    }
  }
  remark_on_extra_records(words, "flows", inputs);
  return trace;
}

}  // namespace rocelab
