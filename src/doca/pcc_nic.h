// A user's program as it runs on one NIC. Every call into it is made here, through the guard.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string_view>

#include "cc/controller.h"
#include "doca/event_log.h"
#include "doca/guard.h"
#include "doca/loan.h"
#include "doca/lost_updates.h"
#include "doca/misdeed.h"
#include "doca/parameter_writes.h"
#include "doca/pcc_context.h"
#include "doca/print_log.h"
#include "doca/program_copies.h"
#include "doca/registry.h"
#include "doca/slot_loans.h"
#include "doca/stray_watch.h"

namespace rocelab {

class Emulator;
class PccFlow;
struct ProbeFrame;

// The mean of a call, by the API's number of each type of event.
using InstructionCounts = std::array<int64_t, kEventNames.size()>;

struct MeasuredCost {
  InstructionCounts instructions{};
  std::string obstacle{};  // If they are unknown, a clause that says why.
};

// What all the NICs that run one program have in common.
struct PccShared {
  PccSettings settings;
  ProgramCopies copies;
  std::unique_ptr<Algorithm> internal_algorithm;
  std::shared_ptr<Emulator> emulator{};  // If set, it runs the program in the module's place.
  InstructionCounts instructions{};
  std::optional<LoggedFlow> logged_flow{};
  bool keeps_first_event = false;
  std::optional<EventRecord> first_event{};
  std::vector<ControllerFault>* faults = nullptr;  // If set, they go here, and are not thrown.
  Loans loans{settings.build.sanitize};
  StrayWatch strays{};
  PrintLog log{};
  bool keeps_traces_raw = false;  // For a host program, which has their formats.
  PccTally tally{};
};

// A call of the handler, beside its event and its results.
struct HandlerCall {
  PccContext& context;
  uint32_t flow = 0;
  PccFlow* sender = nullptr;  // Null in a replay, where `internal_rate` is given.
  uint32_t rank = 0;
  bool overload = false;
  bool has_asked_internal = false;
  uint32_t internal_rate = 0;
  int64_t prints = 0;
};

constexpr size_t kLargestMail = 4096;

struct MailboxAnswer {
  uint32_t status;
  std::vector<uint8_t> bytes;
};

// Each call into the program throws a ControllerFault if it fails.
class PccNic {
 public:
  PccNic(const NicView& view, PccShared& shared)
      : shared_(shared),
        copy_(shared.copies),
        view_(view),
        place_{.nic = view.id, .time = {}},
        arrays_(registry_, shared.loans),
        registry_(shared.settings.build) {}

  // The NIC whose program this thread is running. For the SDK's functions.
  static PccNic& current();

  // Loads its copy of the program, and runs its constructors and its init. Before all below.
  void start(Time now);
  // Runs its destructors, and looks for the last time for writes that no fence could catch.
  void stop(Time now);
  // Returns whether the program accepts them.
  bool write_parameters(const ParameterWrites& writes, Time now);
  // Whether the last write was stored by way of `params`, about which cards may differ.
  bool relies_on_params() const { return relies_on_params_; }
  // The program must have a mailbox. `room`, for its answer, is at most kLargestMail.
  MailboxAnswer exchange(std::span<const uint8_t> request, size_t room, Time now);
  // The answer goes to the log.
  // It returns whether the handler took the message.
  bool send_mailbox(std::span<const uint8_t> request, Time now);
  // Returns whether the program answers. It may change the answer and its DSCP.
  bool answer_probe(const ProbeFrame& frame, uint32_t flow, Time now, ProbeAnswer& answer,
                    uint8_t& dscp);

  uint8_t slot_for(std::optional<uint8_t> asked, bool is_negotiated) const;
  std::shared_ptr<PccContext> context_for(const FlowContext& flow);
  bool wants(uint32_t event_type) const { return (disabled_events_ >> event_type & 1U) == 0; }
  // Whether the NIC's event queue has room. Routine events get only half of it.
  bool admit(uint32_t event_type, bool routine, Time now);
  bool is_overloaded(uint32_t event_type, Time now) const {
    return queue_empty_at_ - now >
           times_[event_type].interval * (view_.events.queue_events / 4 + 1);
  }
  // How long a flow's next event of that type must wait.
  Duration busy_time(uint32_t event_type) const { return times_[event_type].busy; }
  // How a card deals events out to its threads is not public. This spreads them evenly, and in no
  // order that a program could fall into step with.
  uint32_t next_rank(int64_t threads) {
    rank_state_ = rank_state_ * 1'664'525U + 1'013'904'223U;
    return static_cast<uint32_t>(uint64_t{rank_state_} * static_cast<uint64_t>(threads) >> 32U);
  }
  void handle(HandlerCall& handled, const doca_pcc_dev_event_t& event,
              doca_pcc_dev_results_t& results, Time now);

  void walk(StateWalk& walk) { walk.instant(queue_empty_at_); }

  // For the SDK's functions.
  void set_quiet(bool quiet) { quiet_ = quiet; }
  // Whether there is a log for it to go to. A trace is cheap on a card, and a printf is not.
  bool begin_trace() { return !quiet_ && shared_.log.has_room(place_.time); }
  bool begin_print() {
    if (call_ != nullptr) ++call_->prints;
    return begin_trace();
  }
  void print(std::string_view text) { shared_.log.add(printing_place(), text); }
  void trace(const TraceRecord& record) { shared_.log.add(printing_place(), record); }
  void configure_counters(std::span<const uint32_t> ids, uint32_t* values);
  void sample_counters();
  void use_features(uint32_t features) { features_ = features; }
  uint32_t* parameters(uint32_t port, uint32_t slot) {
    has_asked_for_parameters_ = true;
    return arrays_.parameters(port, slot);
  }
  uint32_t* counters(uint32_t port, uint32_t slot) {
    return shared_.settings.counters ? arrays_.counters(port, slot) : nullptr;
  }
  // `change` may set up slots, or declare what they hold.
  template <class Change>
  void change_slots(Change change) {
    arrays_.take_back();
    change();
    arrays_.lend_afresh();
  }
  // Ends the call if `function` has been given a global that is shorter than it was told.
  void check_words(const uint32_t* start, size_t count, const char* function);
  // Ends the call as a fault. `reason` follows "The controller".
  [[noreturn]] void kill(std::string reason,
                         ControllerFault::Kind kind = ControllerFault::Kind::kCrash);
  const Module& module() { return copy_.enter(); }

  PccShared& shared() const { return shared_; }
  const NicView& view() const { return view_; }
  bool has_failed() const { return has_failed_; }
  uint32_t features() const { return features_; }
  Registry& registry() { return registry_; }
  const Registry& registry() const { return registry_; }
  Time now() const { return place_.time; }
  // Null outside an event.
  HandlerCall* handler_call() const { return call_; }
  uint32_t rank() const { return rank_; }

 private:
  struct EventTimes {
    Duration busy;
    Duration interval;  // What it takes of the whole NIC.
  };

  void time_events();
  void set_up_races();
  bool has_globals();
  template <class Call>
  void call(std::string_view occasion, Call call);
  // For one that is about no flow, and so is rare.
  template <class Call>
  void call_aside(std::string_view occasion, Call call);
  ControllerFault::Place printing_place() const {
    return {place_.nic, call_ == nullptr ? ControllerFault::kNone : place_.flow, place_.time};
  }
  bool write_to_port(uint32_t port, const ParameterWrites& writes);
  void look_for_strays(bool is_last);
  void fail(const Trap& trap, std::string_view occasion);
  void fail(const ControllerFault& fault);

  PccShared& shared_;
  ProgramCopies::Copy copy_;
  const NicView& view_;
  uint32_t disabled_events_ = 0;
  uint32_t features_ = 0;
  Time queue_empty_at_;
  ControllerFault::Place place_;
  HandlerCall* call_ = nullptr;
  uint32_t rank_ = 0;
  uint32_t rank_state_ = 0;
  std::array<EventTimes, kEventNames.size()> times_{};
  std::unique_ptr<LostUpdates> races_;
  bool quiet_ = false;
  bool has_failed_ = false;  // It is never called again.
  bool may_block_ = false;
  bool has_asked_for_parameters_ = false;
  bool relies_on_params_ = false;
  SlotLoans arrays_;
  Registry registry_;
  std::optional<Misdeed> killed_for_;
  std::span<const uint32_t> counter_ids_;
  uint32_t* counter_values_ = nullptr;
  std::shared_ptr<std::vector<std::byte>> emulated_globals_;
  // By peer, slot and virtual function.
  std::map<std::tuple<uint32_t, uint8_t, std::optional<uint8_t>, std::pair<uint16_t, uint16_t>>,
           std::shared_ptr<PccContext>>
      contexts_;
};

}  // namespace rocelab
