#include "lab/whole/traffic.h"

namespace rocelab {

RunningTraffic running_traffic(Lab& lab) {
  constexpr std::array kVerbNames{"write", "send", "read"};
  const FlowTable& table = lab.fabric().flows();
  RunningTraffic traffic;
  for (const size_t block : table.blocks()) {
    for (auto [id, end] = table.range_of(block); id < end; ++id) {
      if (!table.has(id)) continue;
      const FlowSpec& spec = table.specs()[id];
      const Connection& connection = table.connections()[id];
      const Relay* const relay = lab.fabric().host(spec.source).relay(id);
      if (relay != nullptr && !connection.live->carried.is_zero() &&
          lab.now() - relay->outcome().end < 1_s) {
        traffic[{spec.source, spec.destination, "real", relay->tos(), false}].push_back(
            {id, spec.start, connection.live->carried, relay->outcome().cnps});
      }
      if (connection.requester == nullptr) continue;
      if (spec.is_background() && connection.requester->next_turn() == Time::never()) continue;
      const Transport& transport = lab.fabric().transport_of_flow(id);
      const Verb verb = connection.live == nullptr ? Verb::kWrite : connection.live->verb();
      traffic[{spec.source, spec.destination,
               spec.is_background() ? "udp" : kVerbNames.at(static_cast<size_t>(verb)),
               transport.tos_of(spec), connection.live == nullptr}]
          .push_back({id, spec.start,
                      transport.messages_of(spec).offset_of(connection.responder.expected()),
                      connection.requester->cnps()});
    }
  }
  return traffic;
}

}  // namespace rocelab
