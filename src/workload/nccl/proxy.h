// One server's ends of its connections, as NCCL's proxy thread drives them. Their whole state is
// counts of messages since the job began.
#pragma once

#include <queue>
#include <vector>

#include "workload/nccl/connections.h"

namespace rocelab {

// A transfer that uses connections. `part` is its own number for whatever it asked to hear of.
class NcclTransfer {
 public:
  virtual ~NcclTransfer() = default;
  virtual void on_due(uint32_t part) = 0;
  // A clear-to-send or a message has come.
  virtual void on_heard(uint32_t part) = 0;
};

class NcclProxy {
 public:
  struct Listener {
    NcclTransfer* transfer = nullptr;
    uint32_t part = 0;
  };
  struct Sender {
    const NcclConnection* connection;
    int64_t sent = 0;
    int64_t cleared = 0;
    Listener listener{};
  };
  struct Receiver {
    const NcclConnection* connection;
    size_t first_tally;
    int64_t arrived = 0;  // Whole, and with all before them.
    int64_t cleared = 0;
    Listener listener{};
  };
  // With adaptive routing, by connection and by step of its buffer: whether an empty message
  // follows that step's. A sender writes it before it posts, and its receiver reads it after that
  // has come.
  using Trailers = std::vector<std::vector<uint8_t>>;

  NcclProxy(const NcclConnections& connections, size_t server, Trailers& trailers);

  // Every call into the carrier begins with this.
  void enter(Verbs& verbs, Time now) {
    verbs_ = &verbs;
    now_ = now;
  }
  Time now() const { return now_; }

  Sender& sender_of(const NcclHop& hop) { return senders_[connections_.at(hop).sender]; }
  Receiver& receiver_of(const NcclHop& hop) { return receivers_[connections_.at(hop).receiver]; }
  // It must have been cleared.
  void send(Sender& sender, Bytes size);
  // Lets its sender go on to so many messages in all.
  void clear_up_to(Receiver& receiver, int64_t total);
  void on_receive(const Completion& done);

  void wake(Time at, Listener listener) { agenda_.push({std::max(at, now_), order_++, listener}); }
  Time timer() const { return agenda_.empty() ? Time::never() : agenda_.top().at; }
  void on_timer();

 private:
  struct Alarm {
    Time at;
    uint64_t order;
    Listener listener;

    bool operator>(const Alarm& other) const {
      return at != other.at ? at > other.at : order > other.order;
    }
  };

  // The queue pairs that carry a message, among its connection's.
  std::pair<size_t, size_t> queue_pairs_of(const NcclConnection& connection, int64_t message) const;
  uint8_t& trailer_of(const NcclConnection& connection, int64_t message) {
    return trailers_[connection.number][static_cast<size_t>(message % connection.window())];
  }
  bool take_next(Receiver& receiver);

  const NcclConnections& connections_;
  const NcclSettings& settings_;
  Trailers& trailers_;
  std::vector<Sender> senders_;
  std::vector<Receiver> receivers_;
  std::vector<int64_t> tallies_;  // By queue pair: what has come, and is not yet part of `arrived`.
  std::priority_queue<Alarm, std::vector<Alarm>, std::greater<>> agenda_;
  uint64_t order_ = 0;
  Verbs* verbs_ = nullptr;
  Time now_;
};

}  // namespace rocelab
