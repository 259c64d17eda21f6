// A busy switch's frames for one turn, handled in two passes with few branches that depend on them.
//
// While the buffer is calm, nothing is refused or paused. A port that has frames of only the usual
// kind is then a *lane*: it sends them in order, so each one's time to leave is known as it comes.
// The first pass sends them at those times, with no agenda. The second takes those that waited
// through the accounts, in the order of the model's events, so that watermarks and random marks are
// just what they would be one frame at a time. Other ports go frame by frame, between those events.
// A busy fat tree runs about 1.4 times as fast for it.
#pragma once

#include <span>
#include <vector>

#include "engine/sorter.h"
#include "switch/frames.h"
#include "switch/size_tables.h"

namespace rocelab {

class Switch;

// The switches of a shard take turns with one. It keeps only tables from one call to the next.
class Batch {
 public:
  // In place of the switch's own loop. It returns false, having changed nothing, if it cannot.
  bool run(Switch& node, Span span, const SwitchArrivals& arrivals);

 private:
  // A frame joins a queue, or leaves it. From the top, this has its time within the span, whether
  // it leaves, its two ports and its size. So those that leave sort into the model's order.
  using Event = uint64_t;

  // Frames above their bytes, so that one addition counts both.
  using Count = uint64_t;

  // Its times are from the start of the span.
  struct alignas(128) Lane {
    Duration free_at = Duration::max();  // For a port that is no lane, it stays so.
    const uint32_t* times = nullptr;     // By size.
    Count sent = 0;
    Inbox* peer = nullptr;
    Stamp stamp = 0;               // Of a frame that would end at the start of the span.
    EgressQueue* queue = nullptr;  // Null if the port is no lane.
    Bytes* feeders = nullptr;      // By ingress port.
    size_t unmarked = 0;           // In its peer's tray, none before this is yet to leave.

    // The rest is for telemetry.
    Bytes sent_before{};
    uint32_t leaving = 0;      // So many leave its queue.
    uint32_t first_depth = 0;  // These two are places in depths_.
    uint32_t next_depth = 0;

    void send(const Packet& packet, Duration start);
  };

  // A frame that collects telemetry, and has been sent.
  struct Hop {
    Event leaves = 0;
    Count sent = 0;
    uint32_t record = 0;
    uint32_t rank = 0;  // Among those that leave its queue, from 1. It is 0 if it never waited.
  };

  // A frame for a port that is no lane.
  struct Other {
    size_t letter = 0;
    size_t joins_before = 0;
  };

  bool open_lanes();
  bool close_lanes_of_others(const SwitchArrivals& arrivals);
  void make_room(size_t frames);
  void send_backlog(PortId out);
  template <bool kCollectsHops>
  void send_arrivals(const SwitchArrivals& arrivals);
  void run_others(const SwitchArrivals& arrivals);
  void keep(const Letter& letter, PortId out);
  void update_wires();
  void place_depths();
  void account_before(Event limit);
  template <bool kCollectsHops, bool kNotesFeeders>
  void account(Event limit);
  void consider_marking(Event event);
  void add_telemetry();
  void close_lanes();

  Switch* node_ = nullptr;
  Span span_;
  std::vector<Lane> lanes_;  // By port.
  uint8_t egress_pool_ = 0;
  // These three have room for all that they may get, so that adding to them needs no branch.
  std::vector<Event> joins_;
  std::vector<Event> leaves_;
  std::vector<Hop> hops_;
  size_t join_count_ = 0;
  size_t leave_count_ = 0;
  size_t hop_count_ = 0;
  std::vector<Bytes> depths_;  // What each frame leaves behind it.
  std::vector<Other> others_;
  KeySorter sorter_;
  SizeTables tables_;
  const SizeTables::Change* changes_ = nullptr;
  const Event* next_join_ = nullptr;
  const Event* next_leave_ = nullptr;
};

}  // namespace rocelab
