// A host, which is all NIC: it starts its flows, answers its peers', and shares its ports.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/ring.h"
#include "fabric/nic/arbiter.h"
#include "fabric/nic/connection.h"
#include "fabric/nic/credit_pool.h"
#include "fabric/nic/transport.h"
#include "fabric/node.h"

namespace rocelab {

class Host final : public Node {
 public:
  // `flows` are those that it sends, in order of start.
  Host(NodeId id, const Surroundings& around, const Transport& transport,
       std::span<Connection> connections, std::vector<FlowId> flows);

  void run_until(Time end, Outbox& outbox) override;
  void on_routes_changed(Time now);

  const NicView& view() const { return view_; }
  // Whether it will send something even if no frame ever reaches it.
  bool has_plans() const;
  // Payload acknowledged so far, over all its flows.
  Bytes acked() const;

 private:
  // ACKs, CNPs and probes go before data, the highest priority first.
  struct Sending {
    PriorityMask waiting = 0;
    PriorityMask stopped = 0;
    Arbiter arbiter;
    std::array<Ring<Packet>, kPriorities> control;

    PriorityMask ready() const { return without(waiting, stopped); }
  };

  // host.cpp: the path of a frame.
  void on_arrival(PortId port, Time now, Outbox& outbox);
  Packet reply_to(const Packet& request) const;
  void on_data(const Packet& data, Time now, Outbox& outbox);
  void send_ack(const Packet& data, PacketKind kind, Time now, Outbox& outbox);
  void on_unordered_data(const Packet& data, Time now, Outbox& outbox);
  void on_reply(const Packet& reply, Time now);
  void send_reply(const Packet& reply, Time now, Outbox& outbox);
  void queue_control(PortId port, const Packet& packet);
  void on_departure(PortId port, Time now, Outbox& outbox);
  void schedule_departure(PortId port, Time now);

  // host_probes.cpp.
  void prepare_probe(Requester& sender, Packet& probe);
  // Returns whether the probe, with its answer, is to go back.
  bool answer_probe(const Packet& probe, Packet& reply, Time now);

  // host_flows.cpp: the life of a queue pair.
  void on_timer(Time now);
  void start_flow(FlowId flow, Time now);
  void seat(Requester& sender, PortId port, Time now);
  void after_change(Requester& sender, Time now);
  void retire(Requester& sender, Time now);
  void set_timer();
  void on_pause_change(PortId port, Time now) override;

  const Transport& transport_;
  std::span<Connection> connections_;
  std::vector<Sending> sending_;
  // No timeout is due before this. Every one is equally long, so a new one never comes first.
  Time check_timeouts_at_ = Time::never();
  CreditPool credits_;
  Random random_;
  NicView view_;
  std::vector<FlowId> flows_;
  size_t started_ = 0;
  size_t retired_ = 0;
  Bytes acked_by_retired_;
};

}  // namespace rocelab
