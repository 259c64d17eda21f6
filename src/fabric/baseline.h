// What each flow would see alone on the one path that ECMP hashes it to: the yardstick for windows,
// and for slowdown unless it may use other paths too (run/ideal_time.h).
#pragma once

#include <optional>
#include <span>

#include "routing/routes.h"
#include "scenario/scenario.h"
#include "transport/connection.h"
#include "transport/settings.h"

namespace rocelab {

class Baselines {
 public:
  // `transports` are by host settings.
  Baselines(const Scenario& scenario, const Routes& routes,
            std::span<const TransportSettings> transports)
      : scenario_(scenario), routes_(routes), transports_(transports) {}

  // Both ends must be able to reach each other.
  FlowBaseline of(const FlowSpec& flow) { return with_largest(flow, of_own_path(flow)); }
  // Its two halves. The first is the dear one, and threads may ask it together.
  FlowBaseline of_own_path(const FlowSpec& flow) const;
  FlowBaseline with_largest(const FlowSpec& flow, FlowBaseline baseline);
  FlowBaseline along(const FlowSpec& flow, const TransportSettings& sender, const Path& out,
                     const Path& back, TunnelledHops out_in = {}, TunnelledHops back_in = {}) const;

  // From the start of a frame, or of a flow's first, until the far host acts on it or on the last.
  Duration crossing_time(const Path& path, Bytes frame, TunnelledHops tunnelled = {}) const;
  Duration delivery_time(const Path& path, const FlowSpec& flow, const TransportSettings& transport,
                         TunnelledHops tunnelled = {}) const;

  const Routes& routes() const { return routes_; }
  const TransportSettings& transport_of(NodeId host) const {
    return transports_[scenario_.settings_of_node[host]];
  }

 private:
  FlowBaseline as_ns3(const FlowSpec& flow) const;
  FlowBaseline largest_of_ns3_pairs(Bytes mtu) const;

  const Scenario& scenario_;
  const Routes& routes_;
  std::span<const TransportSettings> transports_;
  std::optional<FlowBaseline> largest_;
};

}  // namespace rocelab
