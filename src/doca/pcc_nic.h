// A user's program as it runs on one NIC. Every call into it is made here, through the guard.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "cc/controller.h"
#include "doca/guard.h"
#include "doca/print_log.h"
#include "doca/program_copies.h"
#include "doca/registry.h"

namespace rocelab {

class PccFlow;

// Flows run on this port and slot of the card.
constexpr uint32_t kFlowPort = 0;
constexpr uint32_t kFlowSlot = 0;

// By parameter id.
using ParameterWrites = std::map<uint32_t, uint32_t>;

// Each call throws a ControllerFault if the program fails.
class PccNic {
 public:
  PccNic(uint32_t id, ProgramCopies& copies, const FencedMemory& scratch)
      : copies_(copies), copy_(copies.add()), scratch_(scratch), place_{.nic = id, .time = {}} {}

  // The NIC whose program this thread is running. For the SDK's functions.
  static PccNic& current();

  void init();
  // Returns whether the program accepts them.
  bool write_parameters(const ParameterWrites& writes);
  bool wants(uint32_t event_type) const { return (disabled_events_ >> event_type & 1U) == 0; }
  void handle(PccFlow& flow, doca_pcc_dev_event_t& event, doca_pcc_dev_results_t& results,
              Time now);

  // Null discards what it prints.
  void print_to(PrintLog* log) { log_ = log; }
  PrintLog* log() const { return log_; }
  Registry& registry() { return registry_; }
  const Registry& registry() const { return registry_; }
  const ControllerFault::Place& place() const { return place_; }
  // Null outside an event.
  PccFlow* flow() const { return flow_; }

 private:
  template <class Call>
  void call(std::string_view occasion, Call call);
  [[noreturn]] void fail(const Trap& trap, const Module& module, std::string_view occasion) const;

  ProgramCopies& copies_;
  ProgramCopies::Copy& copy_;
  const FencedMemory& scratch_;
  uint32_t disabled_events_ = 0;
  ControllerFault::Place place_;
  PccFlow* flow_ = nullptr;
  PrintLog* log_ = nullptr;
  Registry registry_;
};

}  // namespace rocelab
