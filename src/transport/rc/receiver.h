// The receiving end of a reliable connection, with go-back-N or selective repeat.
#pragma once

#include <memory>
#include <optional>

#include "transport/endpoint.h"
#include "transport/rc/reorder.h"

namespace rocelab {

class RcReceiver : public Receiver {
 public:
  explicit RcReceiver(const ReceiverSetup& setup)
      : Receiver(setup),
        verb_(setup.own != nullptr ? setup.own->settings.verb : Verb::kWrite),
        mtu_(static_cast<uint16_t>(setup.sender.mtu.count())) {}

  void on_packet(NicContext& nic, Received& received, Time now) override {
    receive(nic, received, now);
  }
  // Given the NIC's own type, the answer is built straight into the link.
  [[gnu::always_inline]] void receive(auto& nic, Received& received, Time now) {
    if (const std::optional<PacketKind> answer = take(nic, received, now))
      send_answer(nic, received, *answer, now);
  }

  void walk(StateWalk& walk);

 protected:
  // Returns the kind of answer that the packet calls for, if any.
  [[gnu::always_inline]] std::optional<PacketKind> take(NicContext& nic, Received& received,
                                                        Time now) {
    const Packet& data = received.packet();
    if (data.kind == PacketKind::kProbe) [[unlikely]] {
      answer_probe(nic, received, now);
      return std::nullopt;
    }
    notify_if_marked(nic, received, now);
    saw_ce_ |= data.is_ce();
    const auto header = data.header<DataHeader>();
    if (header.psn != static_cast<uint32_t>(packets_) || data.has(Packet::kUnordered) ||
        nic.settings.rewind_packets > 1) [[unlikely]] {
      return take_unusual(nic, received, now);
    }
    deliver(header);
    if (!data.has(Packet::kAckRequest)) return std::nullopt;
    if (header.ends_message()) complete(nic, received.port(), completed_ + 1);
    return PacketKind::kAck;
  }

  [[gnu::always_inline]] void send_answer(auto& nic, Received& data, PacketKind kind, Time now) {
    Packet answer = reply_from(data.with_record());
    const bool has_credit = answer.has(Packet::kCredited | Packet::kUnordered);
    const auto psn = static_cast<uint32_t>(packets_);
    const Bytes frame = nic.settings.ack_frame(nic.settings.feedback_size(answer.flags));
    const uint16_t credit = has_credit ? grant_credit(nic, data.packet(), now) : 0;
    kind == PacketKind::kAck ? answer.become(kind, AckHeader{psn, credit}, frame)
                             : answer.become(kind, NakHeader{psn, 0}, frame);
    if (std::exchange(saw_ce_, false)) answer.flags |= Packet::kEchoesCe;
    nic.reply(answer, now);
  }

 private:
  // What most connections never need.
  struct Rare {
    std::optional<Reorder> reorder;
    int64_t census = -1;
    // A NIC that rewinds to the start of a chunk needs these three.
    int64_t messages = 0;
    int64_t messages_before_chunk = 0;
    Bytes delivered_before_chunk;
  };

  void deliver(DataHeader header) {
    ++packets_;
    delivered_ += header.payload();
    next_nak_ = Time();
  }
  void complete(NicContext& nic, PortId port, int64_t messages) {
    if (NicCounters* const counters = nic.counters_at(port);
        counters != nullptr && verb_ == Verb::kWrite)
      counters->rx_write_requests += messages - completed_;
    completed_ = messages;
  }
  Rare& rare();
  std::optional<PacketKind> take_unusual(NicContext& nic, const Received& received, Time now);
  bool take_unordered(NicContext& nic, const Received& received, Time now);
  uint16_t grant_credit(NicContext& nic, const Packet& data, Time now);

  bool saw_ce_ = false;
  Verb verb_;
  uint16_t mtu_;
  Time next_nak_;
  std::unique_ptr<Rare> rare_;
};

}  // namespace rocelab
