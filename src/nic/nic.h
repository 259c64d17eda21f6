// A host, which is all NIC. It moves frames between its ports and its endpoints, whatever their
// transports.
#pragma once

#include <vector>

#include "nic/delay_line.h"
#include "nic/endpoint_set.h"
#include "nic/rx_buffer.h"

namespace rocelab {

// The switch inside a card, between a port's wire and the function that its queue pairs are on.
class Steering {
 public:
  virtual ~Steering() = default;

  // Each may change the frame's ToS, and returns whether it gets to the other side.
  virtual bool pass_inwards(Packet& packet) = 0;
  virtual bool pass_outwards(Packet& packet) = 0;
};

class Nic final : public Node, public NicContext {
 public:
  Nic(NodeId id, ShardContext& shard, const TransportSettings& own, std::span<Connection> all);

  void run(Span span, std::span<const Letter> letters) override;
  void prefetch(size_t step, std::span<const Letter> letters) const override;
  void reply(const Packet& packet, Time now) override;

  void walk(StateWalk& walk) override;
  void after_leap(Time now) override;
  // Its controllers' clock and counters leave out this time, and what its first port did in it.
  void hide_from_controllers(Duration length, Bytes sent, Bytes received);

  // These change it, and so are for Fabric::change_nic().
  EndpointSet& endpoints() { return endpoints_; }
  // Hardware counters cost time, so only a fabric whose hosts can read them keeps them.
  void keep_counters();
  // This needs the counters. Null lets all frames through.
  void steer(PortId port, Steering* steering) { steering_[port] = steering; }
  void set_receiver_fault(const ReceiverFault& fault, Time now);
  // What stands behind the port takes no frames for now, so they wait in the receive buffer.
  void set_stalled(PortId port, bool stalled, Time now);
  // Takes up its settings, which have changed in place.
  void reconfigure(Time now);

  const EndpointSet& endpoints() const { return endpoints_; }
  const TxScheduler& scheduler() const { return scheduler_; }
  // The settings with which it starts new flows.
  const TransportSettings& transport() const { return *sending; }
  const NicView& controllers_view() const { return view; }
  const NicCounters& counters_of(PortId port) const { return counters[port]; }
  bool is_steered(PortId port) const { return steering_[port] != nullptr; }
  // Whether it will send something even if no frame ever reaches it.
  bool has_plans() const;
  void for_each_held(const std::function<void(const Packet&)>& visit) const;

 private:
  friend class Node;
  void post(FlowId flow, const WorkRequest& request, Time now) override {
    endpoints_.post(flow, request, now);
  }
  void reply_later(const Packet& cnp, Time now) override;
  void enqueue(const Packet& packet, Time now) override;
  void refresh(Sender& sender, Time now) override { endpoints_.refresh(sender, now); }
  FlowContext context_of(FlowId flow, Time now) const override {
    return endpoints_.context_of(flow, now);
  }

  void prefetch_telemetry(std::span<const Letter> letters) const;
  void on_arrival(const Letter& letter, Time now);
  void take(PortId port, const Packet& packet, Time now);
  void deliver_to_sender(PortId port, const Packet& packet, Time now);
  void delay_reaction(PortId port, const Packet& cnp, Time now);
  void release_cnps(Time now);
  void deliver_to_receiver(PortId port, const Packet& packet, Time now);
  void on_departure(PortId port, Time now);
  void send_control(PortId port, Time now);
  void emit(PortId port, const Packet& packet, Time now);
  // With hardware counters, each frame takes one of these ways, which also steer it.
  void take_counted(PortId port, Packet packet, Time now);
  void emit_counted(PortId port, Packet packet, Time now);

  RxBuffer& rx_buffer(PortId port);
  void review_rx_buffer(PortId port, Time now);
  void set_pause_timer(PortId port);
  void on_pause_timer(PortId port, Time now);
  void on_timer(Time now) { endpoints_.on_timer(now); }
  void on_pause_change(PortId port, Time now) override;
  void on_speed_changed(Time now) override;

  TxScheduler scheduler_;
  std::vector<RxBuffer> rx_buffers_;  // It is empty until a fault needs them.
  EndpointSet endpoints_;
  std::vector<Steering*> steering_;
  std::unique_ptr<EventCounts> event_counts_;
  // These share the first port's pause timer.
  DelayLine cnps_out_;
  DelayLine cnps_in_;
};

}  // namespace rocelab
