// The one interface between a NIC and congestion control, built in or written by a user.
// Events go in; a pacing rate comes out, and perhaps a window.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "cc/telemetry.h"
#include "core/state_walk.h"
#include "core/units.h"

namespace rocelab {

// How a NIC presents events to a user's program.
struct EventTiming {
  int64_t burst_packets = 1;  // One TX event covers at least this many packets,
  Duration handler_time;      // and all that left while the previous one was being handled.
  Duration burst_time =
      250_us;           // A slow flow's burst ends this long after the last, however short.
  Duration merge_time;  // The same for the other types, which merge while one is being handled.
  Duration print_time;  // What a printf adds to both.
  Duration clock_tick = 1_ns;  // A power of two.
  // The NIC takes one event in this time, over all its flows, and drops what overflows its queue.
  Duration event_interval;
  int64_t queue_events = 1024;

  // The DPA. A handler whose instructions take longer than the times above takes their time.
  int64_t threads = 48;
  int64_t megahertz = 1800;
  int64_t cycles_per_instruction = 0;

  Duration time_of(int64_t instructions) const {
    return 1_us * (instructions * cycles_per_instruction) / megahertz;
  }
};

// Of the events for whichever programs a NIC has run, by the API's number of each type.
struct EventCounts {
  static constexpr size_t kTxWithProbe = 7;  // Only among the dropped.

  std::array<int64_t, 8> handled{};
  std::array<int64_t, 8> dropped{};
};

class Jitter;

// A NIC, as the code that runs on it sees it.
struct NicView {
  uint32_t id = 0;
  uint32_t shard = 0;  // NICs of one shard never run at once, and those of different ones may.
  Rate line_rate;
  Duration clock_offset;
  const Bytes* sent = nullptr;  // Its port's live counts.
  const Bytes* received = nullptr;
  Bytes unseen_sent;  // What those gained in leaps, which its clock leaves out too.
  Bytes unseen_received;
  EventCounts* event_counts = nullptr;  // Only a live fabric keeps them.
  Jitter* jitter = nullptr;             // Null if it measures exactly.
  EventTiming events;

  // Nanoseconds that wrap at 32 bits.
  uint32_t clock(Time now) const {
    const auto nanoseconds = static_cast<uint32_t>((now + clock_offset).ns());
    return nanoseconds & ~static_cast<uint32_t>(events.clock_tick.ns() - 1);
  }
};

struct FlowContext {
  const NicView* nic = nullptr;
  uint32_t flow = 0;
  uint32_t peer = 0;
  std::optional<uint8_t> slot{};  // Of the card's algorithms, if the flow asked for one.
  std::optional<uint8_t> vf{};    // The virtual function that it is on, if any.
  bool is_negotiated = true;      // Otherwise it was connected in a way that agrees on no slot.
  std::optional<uint32_t> queue_pair{};  // If an application knows it by a number.
  std::pair<uint16_t, uint16_t> nics{};  // At its two ends, if they are servers that chose them.
  uint8_t tos = 0;
  uint32_t switches = 0;  // On its path.
  Time start;
  Rate line_rate;
  Bytes mtu;
  Duration base_rtt;
  Bytes bdp;  // Bytes in flight that fill the path.
};

struct SentEvent {
  Time now;
  Bytes wire_size;
  uint32_t psn = 0;
  bool with_probe = false;
  bool last = false;  // The flow has nothing more to send for now.
};

struct AckEvent {
  Time now;
  Bytes acked;  // Payload, counted from the start of the flow.
  Bytes sent;
  uint32_t psn = 0;
  bool nak = false;
  bool marked = false;                   // The receiver saw CE since its last ACK.
  Duration rtt;                          // Only with Feedback::kTimestamp.
  const Telemetry* telemetry = nullptr;  // Only with Feedback::kTelemetry.
};

// The state of congestion control for one flow.
class FlowController {
 public:
  explicit FlowController(Rate rate) : rate_(rate) {}
  FlowController(const FlowController&) = delete;
  FlowController& operator=(const FlowController&) = delete;
  virtual ~FlowController() = default;

  // A controller that does without one of these two is spared all calls to it after the first.
  virtual void on_sent(const SentEvent& /*sent*/) { hears_sends_ = false; }
  virtual void on_ack(const AckEvent& /*ack*/) { hears_acks_ = false; }
  virtual void on_cnp(Time /*now*/) {}
  // The retransmission timer ran out.
  virtual void on_timeout(Time /*now*/) {}
  virtual void on_probe_reply(const Telemetry& /*probe*/, Time /*now*/) {}
  // Lets it add to a probe that is about to leave.
  virtual void on_probe_sent(Telemetry& /*probe*/) {}
  // Catches up with everything due by `now`, and leaves timer() later than that. Timers are
  // lazy: the NIC calls this only when it next needs the rate, but always before another event.
  virtual void on_timer(Time /*now*/) {}

  void walk(StateWalk& walk) {
    walk.instant(timer_);
    walk_own(walk);
  }

  Rate rate() const { return rate_; }
  Bytes window() const { return window_; }
  uint8_t path() const { return path_; }
  bool has_changed_path() const { return has_changed_path_; }
  bool hears_sends() const { return hears_sends_; }
  bool hears_acks() const { return hears_acks_; }
  Time timer() const { return timer_; }
  bool take_probe_request() { return std::exchange(wants_probe_, false); }

 protected:
  // Names each time that it keeps, so that it never sees a leap. It calls walk.inexact(), unless
  // nothing but congestion could change it. Without this, its flows are run packet by packet.
  virtual void walk_own(StateWalk& walk) { walk.refuse("a controller cannot be made to wait"); }

  void set_rate(Rate rate) { rate_ = rate; }
  // Needs an ACK for every packet.
  void set_window(Bytes window) { window_ = window; }
  void change_path() {
    ++path_;
    has_changed_path_ = true;
  }
  void set_timer(Time time) { timer_ = time; }
  void request_probe() { wants_probe_ = true; }

 private:
  Rate rate_;
  Bytes window_ = Bytes::max();
  Time timer_ = Time::never();
  uint8_t path_ = 0;
  bool has_changed_path_ = false;
  bool wants_probe_ = false;
  bool hears_sends_ = true;
  bool hears_acks_ = true;
};

// What data packets carry and ACKs echo.
enum class Feedback : uint8_t { kNone, kTimestamp, kTelemetry };

// A limit on bytes in flight: none, the path's BDP, or the BDP times rate / line rate.
enum class Window : uint8_t { kNone, kFixed, kScaled };

// What an algorithm asks of the NIC.
struct Needs {
  Feedback feedback = Feedback::kNone;
  Window window = Window::kNone;
  bool sets_window = false;  // Itself, in place of such a limit.
  bool ack_every_packet = false;
  bool repace = false;  // A new rate moves the packet that is already waiting, on any NIC.
  bool selective_repeat = false;
  bool spray = false;
  bool credits = false;
};

// An algorithm with its parameters set, shared by the NICs that run it.
class Algorithm {
 public:
  Algorithm() = default;
  Algorithm(const Algorithm&) = delete;
  Algorithm& operator=(const Algorithm&) = delete;
  virtual ~Algorithm() = default;

  virtual Needs needs() const = 0;
  virtual std::unique_ptr<FlowController> open(const FlowContext& flow) = 0;
};

struct ProbeRequest {
  Time now;
  const NicView* nic = nullptr;
  uint32_t flow = 0;
  uint32_t source_address = 0;
  uint32_t destination_address = 0;
  uint16_t source_port = 0;
  uint8_t tos = 0;  // Of the probe, and then of its answer.
  uint32_t switches = 0;
  uint32_t sent_ns = 0;
};

// A notification point: code on the receiver that answers probes.
class ProbeResponder {
 public:
  virtual ~ProbeResponder() = default;
  // Writes `probe.answer`, and returns whether to send it.
  virtual bool answer(ProbeRequest& request, Telemetry& probe) = 0;
};

// What runs on a host.
struct HostPrograms {
  Algorithm* algorithm = nullptr;
  ProbeResponder* responder = nullptr;  // May be missing.
};

// Thrown out of a controller whose code failed. It ends the run.
class ControllerFault : public std::runtime_error {
 public:
  enum class Kind : uint8_t { kCrash, kHang, kContextOverflow };
  static constexpr uint32_t kNone = ~0U;

  struct Place {
    uint32_t nic = kNone;
    uint32_t flow = kNone;
    Time time;
  };

  ControllerFault(Kind kind, Place place, const std::string& what)
      : std::runtime_error(what), kind_(kind), place_(place) {}

  Kind kind() const { return kind_; }
  const Place& place() const { return place_; }

 private:
  Kind kind_;
  Place place_;
};

}  // namespace rocelab
