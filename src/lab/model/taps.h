// Live captures. Each has a backlog of its own, and loses frames when that is full.
#pragma once

#include <deque>
#include <list>
#include <optional>
#include <string>

#include "engine/ring.h"
#include "formats/capture/pcap_file.h"
#include "run/wire_view.h"

namespace rocelab {

class Tap;

class Taps final : public FrameObserver {
 public:
  void on_frame(LinkEnd sender, Time now, const Packet& sent, const Packet* delivered) override;
  // Between windows.
  void encode_before(Time end);

 private:
  friend class Tap;

  std::list<Tap*> taps_;
};

class Tap {
 public:
  struct Settings {
    std::vector<LinkEnd> ports;
    bool inwards = true;
    bool outwards = true;
    std::optional<PacketFilter> filter{};
    Bytes snap_length = 256_KiB;
    Bytes backlog = 64_MiB;
    int64_t count = INT64_MAX;
  };

  Tap(Taps& taps, const Scenario& scenario, Fabric& fabric, Settings settings);
  Tap(const Tap&) = delete;
  Tap& operator=(const Tap&) = delete;
  ~Tap() { stop(); }

  // The backlog stays.
  void stop();
  bool has_its_count() const { return kept_ == settings_.count; }
  bool has_bytes() const { return !backlog_.empty(); }
  // The next piece of a pcap file, in whole frames.
  std::string take();

  int64_t taken() const { return taken_; }
  int64_t matched() const { return kept_ + lost_; }
  int64_t lost() const { return lost_; }

 private:
  friend class Taps;

  struct Direction {
    LinkEnd sender;
    std::optional<Duration> delay;  // Of one that comes in.
    WireView view;
    Ring<Arrival> frames{};

    Time next() const { return frames.empty() ? Time::never() : frames.front().time; }
  };
  struct Piece {
    std::string bytes;
    int64_t frames;
  };

  bool is_full() const { return waiting_ >= settings_.backlog; }
  void encode_before(Time end);
  void encode(WireView& view, const Arrival& frame);
  void end_piece();

  Taps& taps_;
  Fabric& fabric_;
  Settings settings_;
  std::deque<Direction> directions_;
  std::string piece_;
  int64_t in_piece_ = 0;
  PcapWriter writer_;
  std::deque<Piece> backlog_;
  Bytes waiting_;
  int64_t kept_ = 0;
  int64_t taken_ = 0;
  int64_t lost_ = 0;
};

}  // namespace rocelab
