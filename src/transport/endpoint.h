// One end of a connection. Only its own NIC calls it, and it learns of its peer only by packets.
#pragma once

#include <functional>
#include <vector>

#include "cc/jitter.h"
#include "link/node.h"
#include "results/nic_counters.h"
#include "results/sender_outcome.h"
#include "transport/application.h"
#include "transport/credit_pool.h"
#include "transport/kinds.h"
#include "transport/queue_pair.h"
#include "transport/rate_cap.h"
#include "wire/headers.h"

namespace rocelab {

struct Connection;
class Sender;

// What a NIC offers its endpoints.
class NicContext : public Verbs {
 public:
  NicContext(ShardContext& shard, const TransportSettings& own, std::span<Connection> all,
             NodeId id)
      : settings(own),
        sending(&own),
        shard_context(shard),
        connections(all),
        random(shard.scenario.seed, Stream::kNic, id),
        jitter(own.nic.jitter, own.nic.loaded_jitter, {shard.scenario.seed, Stream::kJitter, id}) {
    for (const auto& [vf, rate] : own.settings->vf_rates)
      caps.try_emplace(vf, rate, own.nic.framing);
  }

  // It leaves ahead of data, and at once if its port is idle. It is only for use inside a window.
  virtual void reply(const Packet& packet, Time now) = 0;
  // The same, once the NIC's cnp_delay has passed.
  virtual void reply_later(const Packet& cnp, Time now) = 0;
  // It leaves ahead of data, when its port next comes to it.
  virtual void enqueue(const Packet& packet, Time now) = 0;
  // For a sender whose times have moved, other than in the NIC's own call to it.
  virtual void refresh(Sender& sender, Time now) = 0;
  virtual FlowContext context_of(FlowId flow, Time now) const = 0;
  // Null unless hardware counters are kept.
  NicCounters* counters_at(PortId port) { return counters.empty() ? nullptr : &counters[port]; }

  const TransportSettings& settings;
  const TransportSettings* sending;  // It differs after a change of controller.
  ShardContext& shard_context;
  std::span<Connection> connections;
  std::vector<NicCounters> counters;  // There is one for each port, or none.
  CreditPool credits;
  Random random;
  NicView view;
  Jitter jitter;
  std::map<uint8_t, RateCap> caps;  // By virtual function.
};

class Endpoint {
 public:
  virtual ~Endpoint() = default;

  virtual void post(NicContext& /*nic*/, const WorkRequest& /*request*/, Time /*now*/) {}
  virtual void on_packet(NicContext& nic, Received& received, Time now) = 0;
  // Once timer() is due. That is asked again after each call.
  virtual void on_timer(NicContext& /*nic*/, Time /*now*/) {}
  virtual Time timer() const { return Time::never(); }

  // The messages that are done here. When a packet raises it, the NIC tells the application.
  int64_t completed() const { return completed_; }
  virtual uint32_t last_completed_id() const { return 0; }

 protected:
  int64_t completed_ = 0;
};

struct SenderSetup {
  const FlowSpec& spec;
  const TransportSettings& settings;
  const FlowContext& context;
  const QueuePair* own;  // Null if the flow has its host's settings.
  FlowTrack* track;      // Null unless it is drawn in the report.
};

// The end that data comes from. It lasts while its flow runs.
class Sender : public Endpoint {
 public:
  // Its place in a port's arbiter.
  struct Seat {
    PortId port = 0;
    uint32_t index = 0;
    bool is_paused = false;
  };

  explicit Sender(const SenderSetup& setup)
      : flow_(setup.context.flow), destination_(setup.spec.destination), tos_(setup.context.tos) {}

  // When the port should next call is_due().
  virtual Time next_send_time() const = 0;
  virtual bool is_due(Time now) { return next_send_time() <= now; }
  // The packet goes on this link now.
  virtual Packet next_packet(NicContext& nic, const WireClock& link, Time now) = 0;
  // Whether all its ports are paused.
  virtual void on_pause(bool /*paused*/, Time /*now*/) {}
  // The new controller begins afresh, as for a new flow.
  virtual void change_controller(const FlowContext& /*context*/,
                                 const TransportSettings& /*settings*/) {}
  // So far, if it is still running.
  virtual SenderOutcome outcome(Time now) const { return {.state = state_, .end = now}; }
  virtual void for_each_held(const std::function<void(const Packet&)>& /*visit*/) const {}

  FlowId flow() const { return flow_; }
  uint8_t tos() const { return tos_; }
  bool is_over() const { return state_ != SenderOutcome::State::kRunning; }
  // The payload that is acknowledged. Where nothing ever is, it is what has been sent.
  Bytes acked() const { return acked_; }

  void for_each_seat(const auto& visit) {
    visit(seat);
    for (Seat& other : more_seats) visit(other);
  }

  // These belong to the NIC.
  Seat seat;
  bool is_plain_rc = false;
  std::vector<Seat> more_seats;

 protected:
  // Addressed to the peer. become() gives it the rest.
  Packet new_packet(Time now) const {
    Packet packet{};
    packet.flow = flow_;
    packet.destination = destination_;
    packet.sent_ns = static_cast<uint32_t>(now.ns());
    packet.tos = tos_;
    return packet;
  }

  Bytes acked_;
  FlowId flow_;
  NodeId destination_;
  uint8_t tos_;
  SenderOutcome::State state_ = SenderOutcome::State::kRunning;
};

struct ReceiverSetup {
  FlowId flow;
  const FlowSpec& spec;
  const TransportSettings& sender;
  const QueuePair* own;
  uint8_t reply_tos;
};

// The end that data goes to. It lasts until no frame of its flow is left.
class Receiver : public Endpoint {
 public:
  explicit Receiver(const ReceiverSetup& setup)
      : source_(setup.spec.source), reply_tos_(setup.reply_tos) {}

  // These two count what has been delivered in order.
  int64_t packets() const { return packets_; }
  Bytes delivered() const { return delivered_; }
  // Whether its messages are its own requests, as in a READ, and not its peer's.
  virtual bool is_requester() const { return false; }
  virtual bool has_failed() const { return false; }

 protected:
  // Turns a packet round, and become() gives it the rest. A copy of the whole would pass through
  // the stack, and stall the processor.
  Packet reply_from(const Packet& packet) const {
    constexpr auto kKept = static_cast<uint8_t>(~(Packet::kAckRequest | Packet::kCollectsHops));
    Packet reply{};
    reply.flow = packet.flow;
    reply.destination = source_;
    reply.sent_ns = packet.sent_ns;
    reply.header_start = packet.header_start;
    reply.header_end = packet.header_end;
    reply.flags = packet.flags & kKept;
    reply.tos = reply_tos_;
    reply.entropy = packet.entropy;
    return reply;
  }

  // These two are the notification point.
  [[gnu::always_inline]] void notify_if_marked(NicContext& nic, const Received& data, Time now) {
    const NicProfile& profile = nic.settings.nic;
    if (!data.packet().is_ce() || !profile.sends_cnps || now < next_cnp_) return;
    if ((profile.np_priority_mask >> nic.settings.priority_of(data.packet().tos) & 1) == 0) return;
    next_cnp_ = now + profile.cnp_interval;
    Packet cnp = reply_from(data.without_record());
    cnp.become(PacketKind::kCnp, cnp.header<SerialHeader>(), profile.cnp_frame);
    cnp.flags = 0;
    cnp.tos = profile.cnp_tos;
    profile.cnp_delay.is_zero() ? nic.reply(cnp, now) : nic.reply_later(cnp, now);
  }
  void answer_probe(NicContext& nic, Received& probe, Time now) const;
  Time& next_cnp() { return next_cnp_; }

  int64_t packets_ = 0;
  Bytes delivered_;

 private:
  Time next_cnp_;
  NodeId source_;
  uint8_t reply_tos_;
};

}  // namespace rocelab
