// The one interface between a NIC and congestion control, built in or written by a user.
// Events go in; a pacing rate comes out.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "cc/telemetry.h"
#include "core/units.h"

namespace rocelab {

// How a NIC presents events to a user's program.
struct EventTiming {
  int64_t burst_packets = 1;  // One TX event covers at least this many packets,
  Duration handler_time;      // and all that left while the previous one was being handled.
  Duration clock_tick = 1_ns;
};

struct FlowContext {
  uint32_t nic = 0;
  uint32_t flow = 0;
  Time start;
  Rate line_rate;
  Bytes mtu;
  Duration base_rtt;
  Bytes bdp;  // Bytes in flight that fill the path.
  EventTiming events;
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

// Times of a probe, in nanoseconds on 32-bit NIC clocks, as they travel in the packet.
struct ProbeEvent {
  Time now;
  uint32_t sent_ns = 0;
  uint32_t answered_ns = 0;
};

// The state of congestion control for one flow.
class FlowController {
 public:
  explicit FlowController(Rate rate) : rate_(rate) {}
  FlowController(const FlowController&) = delete;
  FlowController& operator=(const FlowController&) = delete;
  virtual ~FlowController() = default;

  virtual void on_sent(const SentEvent& /*sent*/) {}
  virtual void on_ack(const AckEvent& /*ack*/) {}
  virtual void on_cnp(Time /*now*/) {}
  virtual void on_probe_reply(const ProbeEvent& /*probe*/) {}
  // Catches up with everything due by `now`, and leaves timer() later than that. Timers are
  // lazy: the NIC calls this only when it next needs the rate, but always before another event.
  virtual void on_timer(Time /*now*/) {}

  Rate rate() const { return rate_; }
  Time timer() const { return timer_; }
  bool take_probe_request() { return std::exchange(wants_probe_, false); }

 protected:
  void set_rate(Rate rate) { rate_ = rate; }
  void set_timer(Time time) { timer_ = time; }
  void request_probe() { wants_probe_ = true; }

 private:
  Rate rate_;
  Time timer_ = Time::never();
  bool wants_probe_ = false;
};

// What data packets carry and ACKs echo.
enum class Feedback : uint8_t { kNone, kTimestamp, kTelemetry };

// A limit on bytes in flight: none, the path's BDP, or the BDP times rate / line rate.
enum class Window : uint8_t { kNone, kFixed, kScaled };

// What an algorithm asks of the NIC.
struct Needs {
  Feedback feedback = Feedback::kNone;
  Window window = Window::kNone;
  bool ack_every_packet = false;
  bool repace = false;  // A new rate moves the packet that is already waiting, on any NIC.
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
