#include "doca/pcc_nic.h"

#include <fmt/format.h>

#include <csignal>
#include <cstring>

#include "doca/pcc_flow.h"

namespace rocelab {
namespace {

// The SDK's functions take no handle, so this is how they find their NIC.
constinit thread_local PccNic* running = nullptr;

constexpr auto kOccasions = std::to_array<std::string_view>(
    {"", "", "a CNP event", "a TX event", "an ACK event", "a NACK event", "an RTT event"});

std::string describe_crash(const Trap& trap) {
  switch (trap.signal) {
    case SIGSEGV:
    case SIGBUS:
      return reinterpret_cast<uintptr_t>(trap.address) < 4096
                 ? "used a null pointer"
                 : "used a bad address, or overflowed its stack,";
    case SIGFPE:
      return "divided by zero, which on a card gives a wrong result instead of a crash,";
    case SIGABRT:
      return "called abort or exit";
    default:
      return "reached a trap instruction, which the compiler also puts where behaviour is "
             "undefined,";
  }
}

}  // namespace

PccNic& PccNic::current() { return *running; }

template <class Call>
void PccNic::call(std::string_view occasion, Call call) {
  const Module& module = copies_.enter(copy_);
  running = this;
  const Trap* const trap = guarded([&] { call(module.entry_points()); });
  if (trap != nullptr) [[unlikely]] {
    fail(*trap, module, occasion);
  }
}

void PccNic::init() {
  call("init", [&](const EntryPoints& program) { program.init(&disabled_events_); });
}

// As one write from parameter 0, the one case in which programs agree on where `params` points.
bool PccNic::write_parameters(const ParameterWrites& writes) {
  if (writes.empty()) return true;
  for (uint32_t port = 0; port < DOCA_PCC_DEV_MAX_NUM_PORTS; ++port) {
    Slot* const slot = registry_.slot(port, kFlowSlot);
    if (slot == nullptr) continue;
    const Slot::Values before = slot->parameters;
    Slot::Values wanted = before;
    for (const auto& [id, value] : writes) wanted[id] = value;
    doca_pcc_dev_error_t status = DOCA_PCC_DEV_STATUS_OK;
    call("the setting of its parameters", [&](const EntryPoints& program) {
      if (program.set_params == nullptr) return;
      status = program.set_params(port, kFlowSlot, 0, writes.rbegin()->first + 1, wanted.data(),
                                  slot->parameters.data());
    });
    if (status != DOCA_PCC_DEV_STATUS_OK) return false;
    // NVIDIA's samples check the values and leave the storing to the library.
    if (slot->parameters == before) slot->parameters = wanted;
  }
  return true;
}

void PccNic::handle(PccFlow& flow, doca_pcc_dev_event_t& event, doca_pcc_dev_results_t& results,
                    Time now) {
  flow_ = &flow;
  place_.flow = flow.id();
  place_.time = now;
  auto* const context = reinterpret_cast<doca_pcc_dev_algo_ctxt_t*>(scratch_.end()) - 1;
  *context = flow.context();
  const doca_pcc_dev_attr_t attributes{.algo_slot = kFlowSlot, .overload = 0};
  call(kOccasions[doca_pcc_dev_get_ev_attr(&event).ev_type],
       [&](const EntryPoints& program) { program.algo(context, &event, &attributes, &results); });
  flow.context() = *context;
  flow_ = nullptr;
}

void PccNic::fail(const Trap& trap, const Module& module, std::string_view occasion) const {
  const std::string line = module.source_line(trap.frames);
  const std::string where =
      fmt::format("{}{} during {}", line.empty() ? "" : " at ", line, occasion);
  if (trap.hung) {
    throw ControllerFault(
        ControllerFault::Kind::kHang, place_,
        fmt::format("The controller was still running after two seconds{}. Look "
                    "for a loop that never ends; its clock stands still in a call.",
                    where));
  }
  if (trap.signal == SIGSEGV && scratch_.is_in_fence(trap.address)) {
    const auto offset = static_cast<std::byte*>(trap.address) - scratch_.end() + 48;
    throw ControllerFault(
        ControllerFault::Kind::kContextOverflow, place_,
        fmt::format("The controller reached byte {} of its 48-byte context{}. Make "
                    "its state for a flow fit in 48 bytes.",
                    offset, where));
  }
  throw ControllerFault(ControllerFault::Kind::kCrash, place_,
                        fmt::format("The controller {}{}.", describe_crash(trap), where));
}

}  // namespace rocelab
