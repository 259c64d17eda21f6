// Decides what each of a NIC's ports sends next, and when: a pause frame first, then ACKs, CNPs and
// probes from the highest priority down, and then data.
#pragma once

#include <array>
#include <bit>
#include <vector>

#include "engine/ring.h"
#include "nic/arbiter.h"

namespace rocelab {

class TxScheduler {
 public:
  TxScheduler(Node& node, const TransportSettings& settings)
      : node_(node), settings_(settings), ports_(node.port_count()) {}

  // Whether a control frame with this ToS may leave at once.
  bool is_clear(PortId port, uint8_t tos, Time now) const {
    const TxPort& tx = ports_[port];
    return now >= node_.wire(port).busy_until &&
           ((tx.waiting | tx.stopped) == 0 ||
            (tx.ready() | (tx.stopped & bit(settings_.priority_of(tos)))) == 0);
  }
  bool has_data(PortId port) const { return ports_[port].arbiter.next_time() != Time::never(); }
  void add_control(PortId port, const Packet& packet) {
    const uint32_t priority = settings_.priority_of(packet.tos);
    ports_[port].control[priority].push(packet);
    ports_[port].waiting |= bit(priority);
  }
  void add_pause_frame(PortId port) { ports_[port].waiting |= TxPort::kPauseFrame; }
  // The sender joins the arbiter of each port that its seats name.
  void add_sender(Sender& sender, Time now) {
    sender.for_each_seat([&](auto& seat) { seat.index = ports_[seat.port].arbiter.add(sender); });
    review_pauses(sender, now);
  }
  void remove_sender(Sender& sender) {
    sender.for_each_seat([&](const auto& seat) { ports_[seat.port].arbiter.remove(seat.index); });
  }
  // After anything that may have moved the sender's time.
  [[gnu::always_inline]] void update(auto& sender, Time now) {
    const Time time = sender.next_send_time();
    sender.for_each_seat([&](Sender::Seat seat) __attribute__((always_inline)) {
      ports_[seat.port].arbiter.set_time(seat.index, seat.is_paused ? Time::never() : time);
      schedule(seat.port, now);
    });
  }
  // Whether update() would change nothing, if its ports have not sent since the last.
  bool is_up_to_date(const auto& sender) const {
    return sender.more_seats.empty() && !sender.seat.is_paused &&
           ports_[sender.seat.port].arbiter.time_of(sender.seat.index) == sender.next_send_time();
  }
  void follow_pauses(PortId port, Time now) {
    ports_[port].stopped = settings_.nic.acks_obey_pause ? node_.ports()[port].pause.stopped() : 0;
    ports_[port].arbiter.for_each([&](Sender& sender) { review_pauses(sender, now); });
    schedule(port, now);
  }
  void schedule(PortId port, Time now) {
    const TxPort& tx = ports_[port];
    const Time wanted = tx.ready() != 0 ? now : later_of(now, tx.arbiter.next_time());
    node_.agenda().set_if_new(Node::departure_slot(port),
                              later_of(wanted, node_.wire(port).busy_until));
  }

  // At a departure, these are tried in turn.
  bool has_control(PortId port) const { return ports_[port].ready() != 0; }
  // It is empty if the port's own pause frame comes first.
  std::optional<Packet> take_control(PortId port) {
    TxPort& tx = ports_[port];
    const uint32_t first = std::bit_floor(tx.ready());
    if (first == TxPort::kPauseFrame) {
      tx.waiting &= ~first;
      return std::nullopt;
    }
    Ring<Packet>& queue = tx.control[static_cast<size_t>(std::countr_zero(first))];
    const Packet packet = queue.front();
    queue.pop();
    if (queue.empty()) tx.waiting &= ~first;
    return packet;
  }
  Sender* pick_sender(PortId port, Time now) { return ports_[port].arbiter.pick(now); }

  // `visit` may remove the one that it is given.
  void for_each_sender(const std::function<void(Sender&)>& visit) const {
    for (PortId port = 0; port < ports_.size(); ++port) {
      ports_[port].arbiter.for_each([&](Sender& sender) {
        if (sender.seat.port == port) visit(sender);
      });
    }
  }
  void for_each_held(const std::function<void(const Packet&)>& visit) const {
    for (const TxPort& tx : ports_) {
      for (const Ring<Packet>& queue : tx.control)
        for (uint32_t i = 0; i < queue.size(); ++i) visit(queue[i]);
    }
    for_each_sender([&](const Sender& sender) { sender.for_each_held(visit); });
  }
  bool has_plans() const {
    return std::ranges::any_of(ports_, [](const TxPort& tx) {
      return (tx.ready() & ~TxPort::kPauseFrame) != 0 || tx.arbiter.next_time() != Time::never();
    });
  }
  void walk(StateWalk& walk) const {
    for (const TxPort& tx : ports_) walk.same(tx.waiting, tx.arbiter.last());
  }
  void prefetch(size_t step) const {
    step == 0 ? fetch_soon(ports_.data(), 128) : ports_[0].arbiter.prefetch(step);
  }

 private:
  struct alignas(64) TxPort {
    static constexpr uint32_t kPauseFrame = 1U << kPriorities;

    uint32_t waiting = 0;  // A bit for each priority with control frames, and kPauseFrame.
    uint32_t stopped = 0;
    Arbiter arbiter;
    std::array<Ring<Packet>, kPriorities> control;

    uint32_t ready() const { return waiting & ~stopped; }
  };

  void review_pauses(Sender& sender, Time now) {
    bool are_all_paused = true;
    sender.for_each_seat([&](Sender::Seat& seat) {
      const PriorityMask stopped = node_.ports()[seat.port].pause.stopped();
      are_all_paused &= seat.is_paused = has_bit(stopped, settings_.priority_of(sender.tos()));
    });
    sender.on_pause(are_all_paused, now);
    update(sender, now);
  }

  Node& node_;
  const TransportSettings& settings_;
  std::vector<TxPort> ports_;
};

}  // namespace rocelab
