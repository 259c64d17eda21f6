#include "run/flow_ways.h"

namespace rocelab {

// Each node shares what it gets evenly among its ports.
std::vector<FlowWays::Crossing> FlowWays::crossings_of(const FlowSpec& spec, bool is_reply,
                                                       bool spreads) {
  const Routes* const routes = &fabric_.routes();
  const PathGraph& graph = finder_.find({spec, is_reply, spreads, {&routes, 1}});
  std::vector<double> shares(graph.nodes.size());
  std::vector<double> choices(graph.nodes.size());
  shares[PathGraph::kStart] = 1;
  for (const PathGraph::Edge& edge : graph.edges) ++choices[edge.from];
  std::vector<Crossing> crossings;
  for (const PathGraph::Edge& edge : graph.edges) {
    crossings.push_back({edge.port, shares[edge.from] / choices[edge.from]});
    shares[edge.to] += crossings.back().share;
  }
  if (shares[PathGraph::kEnd] == 0) crossings.clear();
  return crossings;
}

const std::shared_ptr<const FlowWays::Ways>& FlowWays::ways_of(FlowId flow) {
  std::shared_ptr<const Ways>& ways = ways_[flow];
  if (ways != nullptr) return ways;
  const FlowSpec& spec = fabric_.flows().specs()[flow];
  const bool spreads = fabric_.transport_of(spec.source).spray || spreading_.contains(flow);
  return ways = std::make_shared<const Ways>(
             Ways{crossings_of(spec, false, spreads), crossings_of(spec, true, spreads)});
}

std::array<FrameCount, 2> FlowWays::frames_of(FlowId flow,
                                              const TransferLoad::Messages& messages) const {
  const TransportSettings& sender = fabric_.transport_of(fabric_.flows().specs()[flow].source);
  const int64_t packets = divide_up(messages.size, sender.mtu);
  const int64_t acks = (packets + sender.ack_every - 1) / sender.ack_every;
  const Bytes feedback = sender.feedback_size(sender.data_flags);
  const Bytes data = sender.padded(messages.size) + sender.nic.message_header +
                     (sender.nic.data_header + feedback) * packets;
  return {{{packets * messages.count, data * messages.count},
           {acks * messages.count, sender.ack_frame(feedback) * acks * messages.count}}};
}

}  // namespace rocelab
