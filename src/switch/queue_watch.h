// Finds the times in which an egress queue's senders kept offering it more than it could send.
//
// A switch opens a watch when a queue sets off a pause, drops a frame or is found very deep, and
// then shows it the queue at every multiple of kPeriod. So no frame that is merely forwarded pays
// for it, and what it finds depends on neither threads nor windows nor time series.
//
// A period is *overloaded* if the queue paused its senders, or dropped, or was deep and did not
// drain. A stretch lasts while such periods outnumber the calm ones (Page's CUSUM test, 1954).
#pragma once

#include <optional>

#include "link/port.h"
#include "results/congestion.h"
#include "switch/buffer.h"

namespace rocelab {

class QueueWatch {
 public:
  static constexpr Duration kPeriod = 50_us;
  // About all that one queue pair may have outstanding, with perftest's defaults.
  static constexpr Bytes kDeep = 8_MB;

  // A queue at an instant. The counts are since the start of the run.
  struct Reading {
    Time time;
    Bytes depth;
    FrameCount sent;
    int64_t marks = 0;
    Duration stopped;
    bool is_deep = false;
    bool is_pausing = false;  // The group of last_paused() has not resumed.
    bool holds_roce = true;
  };

  bool is_open() const { return is_open_; }
  void open(LinkEnd port, uint8_t traffic_class, const Reading& reading) {
    is_open_ = true;
    last_ = reading;
    last_paused_.reset();
    lead_ = best_lead_ = {};
    stretch_ = {};
    stretch_.port = port;
    stretch_.traffic_class = traffic_class;
    stretch_.from = reading.time;
  }

  // These four are for an open watch. A look may close it.
  void on_pause(const Charge& charge) {
    ++pauses_;
    last_paused_ = charge;
  }
  void on_drop() { ++drops_; }
  // Pauses and drops went on at the stretch's pace since the last look.
  void go_on_until(Time now) {
    if (stretch_.time.is_zero()) return;
    const double times = ratio(now - last_.time, stretch_.until - stretch_.from);
    pauses_ += std::llround(static_cast<double>(stretch_.pauses) * times);
    drops_ += std::llround(static_cast<double>(stretch_.drops) * times);
  }
  void look(const Reading& reading) {
    // A lab can open it between windows, when a look is already overdue.
    if (reading.time <= last_.time) return;
    const Bytes sent = reading.sent.bytes - last_.sent.bytes;
    const bool was_pausing = pauses_ > 0 || reading.is_pausing;
    const bool stands = reading.is_deep && reading.depth + sent / 32 >= last_.depth;
    // A queue that is stopped, or is deep and draining, is evidence neither way.
    const bool is_stopped = sent.is_zero() && !reading.depth.is_zero();
    // Other traffic may fill a lossy queue all that it likes, but its pauses stop RoCE too.
    if ((was_pausing || (reading.holds_roce && (drops_ > 0 || stands))) && !sent.is_zero()) {
      extend(reading, was_pausing);
    } else if (!is_stopped && !reading.is_deep) {
      lead_ -= reading.time - last_.time;
      is_open_ = lead_ > Duration();
    }
    if (!reading.is_pausing) last_paused_.reset();
    last_ = reading;
    pauses_ = drops_ = 0;
  }

  const std::optional<Charge>& last_paused() const { return last_paused_; }
  // The longest stretch that outlasted a burst, or else its marks.
  const std::optional<Overload>& longest() const { return longest_; }

 private:
  void extend(const Reading& reading, bool was_pausing) {
    const Duration period = reading.time - last_.time;
    Overload& all = stretch_;
    all.until = reading.time;
    all.time += period;
    all.pausing += was_pausing ? period : Duration();
    all.dropping += drops_ > 0 ? period : Duration();
    all.not_roce += reading.holds_roce ? Duration() : period;
    all.stopped += reading.stopped - last_.stopped;
    all.sent.frames += reading.sent.frames - last_.sent.frames;
    all.sent.bytes += reading.sent.bytes - last_.sent.bytes;
    all.marks += reading.marks - last_.marks;
    all.pauses += pauses_;
    all.drops += drops_;
    all.mean_depth += (reading.depth - all.mean_depth).scaled(ratio(period, all.time));
    lead_ += period;
    // The stretch ends where its lead was greatest, and not where that ran out.
    if (lead_ <= best_lead_) return;
    best_lead_ = lead_;
    if (!all.outlasts_a_burst() && !all.outlasts_its_marks()) return;
    const auto rank_of = [](const Overload& one) {
      return std::pair(one.outlasts_a_burst(), one.time);
    };
    if (!longest_ || rank_of(all) > rank_of(*longest_)) longest_ = all;
  }

  bool is_open_ = false;
  Reading last_;
  int64_t pauses_ = 0;  // Since the last look, as are the drops.
  int64_t drops_ = 0;
  std::optional<Charge> last_paused_;
  Duration lead_;  // The stretch's overloaded time, less its calm time.
  Duration best_lead_;
  Overload stretch_;
  std::optional<Overload> longest_;
};

}  // namespace rocelab
