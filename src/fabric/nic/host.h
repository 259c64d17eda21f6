// A host, which is all NIC: it starts its flows, answers its peers', and shares its ports.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "engine/ring.h"
#include "fabric/nic/arbiter.h"
#include "fabric/nic/connection.h"
#include "fabric/nic/credit_pool.h"
#include "fabric/nic/intake.h"
#include "fabric/nic/nic_counters.h"
#include "fabric/nic/relay.h"
#include "fabric/nic/steering.h"
#include "fabric/nic/transport.h"
#include "fabric/node.h"

namespace rocelab {

class Host final : public Node {
 public:
  Host(NodeId id, Surroundings& around, const Transport& transport,
       const Transport& datagram_transport, std::span<Connection> connections);

  void run(Span span, std::span<const Letter> letters) override;
  // One that it is to send, which has not started yet.
  void add_flow(FlowId flow);
  // Before the run.
  void add_rank(Rank& rank);
  // For all that it sends, now and later.
  void change_controller(const Transport& transport, Time now);
  void on_routes_changed(Time now);
  void set_receiver_fault(const ReceiverFault& fault, Time now);

  // These are for a live fabric, which Fabric describes.
  void go_live();
  void reconfigure(Time now);
  void end_flow(FlowId flow, SenderOutcome::State state, Time now);
  void send_echo(const Packet& request, Time now);
  void start_reading(FlowId flow, Time now);
  void stop_reading(FlowId flow);
  void steer(PortId port, Steering* steering) { live_->steering[port] = steering; }
  bool is_steered(PortId port) const { return live_->steering[port] != nullptr; }
  const NicCounters& counters(PortId port) const { return live_->counters[port]; }
  void add_relay(FlowId flow, Time now);
  void carry(const Relay::Frame& frame, Time now);
  void set_stalled(PortId port, bool stalled, Time now);
  // Null unless the flow carries real frames from here.
  const Relay* relay(FlowId flow) const;
  size_t real_frames_waiting() const;

  // By which it sends.
  const Transport& transport() const { return *sending_transport_; }
  const NicView& view() const { return view_; }
  // Whether it will send something even if no frame ever reaches it.
  bool has_plans() const;
  // Background traffic aside.
  bool is_done() const { return retired_ == queue_pairs_; }
  // Payload acknowledged so far, over all its flows.
  Bytes acked() const;
  void for_each_sender(const std::function<void(const Requester&)>& visit) const;
  void for_each_held(const std::function<void(const Packet&)>& visit) const;

 private:
  // A pause goes first, then ACKs, CNPs and probes from the highest priority down, and then data.
  struct Sending {
    static constexpr uint32_t kPauseDue = 1U << kPriorities;

    uint32_t waiting = 0;  // Priorities, and that.
    uint32_t stopped = 0;
    Arbiter arbiter;
    std::array<Ring<Packet>, kPriorities> control;

    uint32_t ready() const { return waiting & ~stopped; }
  };

  struct Live {
    std::vector<NicCounters> counters;  // By port.
    std::vector<Steering*> steering;    // Likewise. Null lets all through.
    EventCounts events;
    std::vector<FlowId> reading;
    Time check_reads_at = Time::never();
    std::map<FlowId, Relay> relays;
    std::vector<Time> free_for_relays;  // By port.
    FlowId last_relay = 0;
    Time serve_relays_at = Time::never();
  };

  // host.cpp: the path of a frame.
  void emit(PortId port, const Packet& packet, Time now);
  void on_arrival(const Letter& letter, Time now);
  void take(PortId port, const Packet& packet, Time now);
  void emit_steered(PortId port, Packet packet, Time now);
  void take_steered(PortId port, Packet packet, Time now);
  Packet reply_to(const Packet& request) const;
  void notify_if_marked(const Packet& data, Time now);
  void on_data(const Packet& data, Time now);
  void on_real_data(const Packet& data, Time now);
  void send_ack(const Packet& data, PacketKind kind, Time now);
  void on_unordered_data(const Packet& data, Time now);
  void on_reply(const Packet& reply, Time now);
  void send_reply(const Packet& reply, Time now);
  void queue_control(PortId port, const Packet& packet);
  void on_departure(PortId port, Time now);
  void on_pause_timer(PortId port, Time now);
  void schedule_departure(PortId port, Time now);

  // host_intake.cpp.
  Intake& intake_at(PortId port);
  void hold_data(PortId port, const Packet& data, Time now);
  void review_intake(PortId port, Time now);
  Packet make_pause_frame(PortId port, Time now);
  void set_pause_timer(PortId port);

  // host_probes.cpp.
  void prepare_probe(FlowController& controller, Packet& probe);
  // Returns whether the probe, with its answer, is to go back.
  bool answer_probe(const Packet& probe, Packet& reply, Time now);

  // host_ranks.cpp.
  void on_rank_progress(Rank::End& end, Psn psn, Time now);
  void serve(Rank& rank, Time now);
  Time next_iteration() const;
  void watch_timeout(const Requester& sender);
  void after_change(Requester& sender, Time now);

  // host_live.cpp.
  MessageRun messages_of(FlowId flow) const;
  // Returns whether to send the answer.
  bool on_live_delivery(const Packet& data, PacketKind answer, Time now);
  void on_live_reply(const Packet& reply, Psn oldest, Time now);
  void post(const Application::Post& post, Time now);
  void complete(FlowId flow, int64_t messages, Time now);
  void on_echo_request(const Packet& request, Time now);
  void on_application_frame(const Packet& packet, Time now);
  void send_live_reply(const Packet& reply, Time now);
  void go_on_reading(FlowId flow, Time now);
  Packet read_request(FlowId flow, PacketKind kind, Psn first, Time now) const;
  void check_reads(Time now);
  void on_speed_changed(Time now) override;

  // host_relays.cpp: real frames.
  void take_real_frame(PortId port, const Packet& packet, Time now);
  void pass_real_frame_on(PortId port, const Packet& packet, Time now);
  void on_relay_reply(Relay& relay, const Packet& reply, Time now);
  void open_controller(FlowId flow, Relay& relay, Time now);
  void end_relay(FlowId flow, Time now);
  Time turn_of(const Relay& relay, Time now) const;
  void serve_relays(Time now);
  void plan_relays(Time now);

  // host_counters.cpp.
  void count_sent(PortId port, const Packet& packet);
  void count_received(PortId port, const Packet& packet);
  void count_request(NicCounters& counters, const Packet& data) const;
  void count_writes(FlowId flow);
  void count_timeout(const Requester& sender, int64_t timeouts_before);

  // host_flows.cpp: the life of a queue pair.
  PortId port_of(FlowId flow, bool reply) const;
  const Transport& transport_for(FlowId flow) const;
  FlowContext context_of(FlowId flow, PortId port, Time now) const;
  void on_timer(Time now);
  void start_flow(FlowId flow, Time now);
  void seat(Requester& sender, PortId port, Time now);
  void retire(Requester& sender, Time now);
  void set_timer();
  void on_pause_change(PortId port, Time now) override;

  const Transport& transport_;
  std::span<Connection> connections_;
  std::vector<Sending> sending_;
  std::unique_ptr<Live> live_;
  std::vector<Intake> intakes_;  // Empty until a fault needs them.
  // No timeout is due before this.
  Time check_timeouts_at_ = Time::never();
  CreditPool credits_;
  Random random_;
  NicView view_;
  const Transport& datagram_transport_;
  const Transport* sending_transport_;  // Differs after a change of controller.
  std::vector<Rank*> ranks_;
  std::vector<std::pair<Time, FlowId>> to_start_;  // A heap.
  size_t queue_pairs_ = 0;
  size_t started_ = 0;
  size_t retired_ = 0;
  Bytes acked_by_retired_;
};

}  // namespace rocelab
