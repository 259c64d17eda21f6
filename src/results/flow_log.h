// The results of a run's flows, by id. Those of a large run go to a temporary file as flows end,
// and reading through them keeps only a few in memory.
#pragma once

#include <algorithm>
#include <cstdio>
#include <memory>
#include <optional>

#include "core/pages.h"
#include "results/sender_outcome.h"
#include "scenario/workload.h"

namespace rocelab {

// A job's queue pair for short notes, such as NCCL's clear-to-send.
inline bool is_for_signals(const FlowSpec& spec) {
  return spec.is_lasting && is_a_signal(spec.chunk);
}

struct FlowResult {
  FlowSpec spec;
  SenderOutcome outcome;  // For a flow that did not finish, `end` is when it or the run ended.
  Duration ideal;
  Bytes delivered;

  bool is_sized() const { return spec.size != kEndless; }
  bool started() const { return outcome.state != SenderOutcome::State::kNotStarted; }
  bool finished() const { return outcome.state == SenderOutcome::State::kFinished; }
  // A job's lasting queue pair also finishes, but it is idle for much of its life.
  bool has_slowdown() const { return finished() && !spec.is_lasting; }
  // Its rate and its limits say something of the fabric.
  bool carries_data() const {
    return !spec.is_lasting || (!is_for_signals(spec) && !delivered.is_zero());
  }
  Duration lifetime() const { return started() ? outcome.end - spec.start : Duration(); }
  Rate goodput() const { return rate_of(delivered, lifetime()); }
  // No flow of a run beats its ideal. But ns-3's formula is no bound, and its users' scripts clamp
  // it so; and a lab may end a flow before its last ACK.
  double slowdown() const { return std::max(1.0, ratio(lifetime(), ideal)); }
};

// Copies share their flows.
class FlowLog {
 public:
  class Iterator {
   public:
    using value_type = FlowResult;
    using difference_type = ptrdiff_t;

    Iterator() = default;
    Iterator(const FlowLog* log, size_t id) : log_(log), id_(id) {}

    size_t id() const { return id_; }
    const FlowResult& operator*() const { return (*log_)[id_]; }
    Iterator& operator++() { return ++id_, *this; }
    Iterator operator++(int) { return {log_, id_++}; }
    bool operator==(const Iterator&) const = default;

   private:
    const FlowLog* log_ = nullptr;
    size_t id_ = 0;
  };

  FlowLog() = default;
  // This and put() throw an InputError if the file cannot be written.
  explicit FlowLog(size_t flows);

  void put(FlowId first, std::span<const FlowResult> results);

  size_t size() const { return flows_.size(); }
  const FlowResult& operator[](size_t id) const {
    if (id % kStride == 0 && id > 0 && file_ != nullptr)
      pages_->give_back(flows_.subspan(id - kStride, kStride));
    return flows_[id];
  }
  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, size()}; }

 private:
  static constexpr size_t kStride = 16384;

  std::shared_ptr<std::FILE> file_;
  std::shared_ptr<Pages> pages_;
  std::span<FlowResult> flows_;
};

}  // namespace rocelab
