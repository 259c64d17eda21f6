// A flow's two ends, and how a NIC calls them. Only its source touches the one, and its destination
// the other.
#pragma once

#include <memory>
#include <variant>

#include "transport/rc/receiver.h"
#include "transport/rc/sender.h"

namespace rocelab {

// What a flow would see, alone in the network.
struct FlowBaseline {
  Duration base_rtt;
  Bytes bdp;
  Duration completion;
  uint32_t switches = 0;
};

// Who hears of an end's completions, and the number by which it knows that end.
struct Listener {
  Application* application = nullptr;
  uint32_t index = 0;

  void tell(Verbs& verbs, const Completion& done, bool is_own_request, Time now) const {
    is_own_request ? application->on_completion(verbs, done, now)
                   : application->on_receive(verbs, done, now);
  }
};

// The ends have cache lines of their own, since two threads may run them.
struct alignas(128) Connection {
  std::variant<std::unique_ptr<Receiver>, RcReceiver> destination;
  Listener at_destination;
  FlowBaseline baseline;

  alignas(64) std::unique_ptr<Sender> sender;
  Listener at_source;
  FlowTrack* track = nullptr;
  std::unique_ptr<QueuePair> own;  // Null if the flow has its hosts' settings.
  SenderOutcome outcome;           // This and the next are the sender's, once it has gone.
  Bytes acked;
  // These stand for packets that were not simulated. Neither end counts them.
  Bytes skipped;
  uint32_t skipped_cnps = 0;
  uint32_t skipped_resends = 0;

  Receiver& receiver() {
    RcReceiver* const rc = std::get_if<RcReceiver>(&destination);
    return rc != nullptr ? *rc : **std::get_if<0>(&destination);
  }
  const Receiver& receiver() const { return const_cast<Connection*>(this)->receiver(); }
  SenderOutcome outcome_at(Time now) const {
    SenderOutcome whole = sender ? sender->outcome(now) : outcome;
    whole.cnps += skipped_cnps;
    whole.retransmitted_packets += skipped_resends;
    return whole;
  }
  Bytes acked_so_far() const { return sender ? sender->acked() : acked; }
  const TransportKind& kind(const FlowSpec& spec, const HostSettings& source) const {
    if (own != nullptr) return *own->kind;
    return spec.is_background() ? kUdp : source.transport != nullptr ? *source.transport : kRc;
  }

  // Nearly every packet is RC's, so this and dispatch() call it directly, and it is inlined.
  [[gnu::always_inline]] void receive(auto& nic, Received& received, Time now) {
    if (RcReceiver* const rc = std::get_if<RcReceiver>(&destination)) [[likely]]
      return rc->receive(nic, received, now);
    receiver().on_packet(nic, received, now);
  }
};

[[gnu::always_inline]] inline decltype(auto) dispatch(Sender& sender, const auto& call) {
  if (sender.is_plain_rc) [[likely]]
    return call(static_cast<RcSender&>(sender));
  return call(sender);
}

}  // namespace rocelab
