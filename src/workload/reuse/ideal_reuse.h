// Reuse on a network that has no packets, where it saves following each message.
#pragma once

#include "workload/graph/ideal_fabric.h"
#include "workload/reuse/transfer_reuse.h"

namespace rocelab {

class IdealReuse final : private ReusedNetwork {
 public:
  explicit IdealReuse(std::vector<IdealRoute> routes) : routes_(std::move(routes)) {}

  TransferReuse& reuse() { return reuse_; }
  const TransferReuse& reuse() const { return reuse_; }

 private:
  Footprint footprint_of(const TransferLoad& load, FlowId /*first_flow*/) override {
    std::map<uint32_t, Duration> times;
    for (const auto& [flow, size, count] : load.messages) {
      const IdealRoute& route = routes_[flow];
      if (is_a_signal(size) || route.out_speed == Rate::max()) continue;
      const Bytes on_wire = (size + route.overhead * divide_up(size, route.mtu)) * count;
      times[route.out] += time_to_send(on_wire, route.out_speed);
      times[route.in] += time_to_send(on_wire, route.in_speed);
      for (const IdealRoute::Hop& hop : route.between)
        times[hop.port] += time_to_send(on_wire, hop.speed);
    }
    Footprint footprint;
    for (const auto& [link, time] : times) footprint.uses.push_back({link, time});
    return footprint;
  }

  std::vector<IdealRoute> routes_;
  TransferReuse reuse_{*this};
};

}  // namespace rocelab
