// The functions that the SDK's headers declare. The program exports them to users' libraries.
#include <algorithm>
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "core/text.h"
#include "doca/pcc_flow.h"
#include "doca/pcc_nic.h"
#include "doca/sdk.h"

namespace {

using rocelab::PccNic;
using rocelab::Uninterruptible;

constexpr double kFixedOne = 65536;
constexpr size_t kLongestLine = 512;

rocelab::Registry& registry() { return PccNic::current().registry(); }

// "NAME, text" gives NAME. One with no name is known by its id.
std::string name_in(uint64_t address, uint32_t size, uint32_t id) {
  const auto* const text = reinterpret_cast<const char*>(address);
  const std::string_view whole(text, text == nullptr ? 0 : strnlen(text, size));
  const std::string_view name = rocelab::trim(whole.substr(0, whole.find(',')));
  return name.empty() ? std::to_string(id) : std::string(name);
}

}  // namespace

extern "C" {

doca_pcc_dev_error_t doca_pcc_dev_algo_init_metadata(
    uint32_t algo_idx, const doca_pcc_dev_algo_meta_data* /*metadata*/, uint32_t param_num,
    uint32_t counter_num) {
  const Uninterruptible allocating;
  rocelab::DeclaredAlgorithm* const algorithm = registry().algorithm(algo_idx);
  if (algorithm == nullptr || param_num > DOCA_PCC_DEV_MAX_NUM_PARAMS_PER_ALGO ||
      counter_num > DOCA_PCC_DEV_MAX_NUM_COUNTERS_PER_ALGO) {
    return DOCA_PCC_DEV_STATUS_FAIL;
  }
  *algorithm = {};
  for (uint32_t id = 0; id < param_num; ++id) algorithm->parameters.push_back({std::to_string(id)});
  for (uint32_t id = 0; id < counter_num; ++id) algorithm->counters.push_back(std::to_string(id));
  return DOCA_PCC_DEV_STATUS_OK;
}

doca_pcc_dev_error_t doca_pcc_dev_algo_init_param(uint32_t algo_idx, uint32_t param_id,
                                                  uint32_t default_value, uint32_t max_value,
                                                  uint32_t min_value, uint32_t permissions,
                                                  uint32_t desc_size, uint64_t desc_addr) {
  const Uninterruptible allocating;
  rocelab::DeclaredAlgorithm* const algorithm = registry().algorithm(algo_idx);
  if (algorithm == nullptr || param_id >= algorithm->parameters.size())
    return DOCA_PCC_DEV_STATUS_FAIL;
  algorithm->parameters[param_id] = {.name = name_in(desc_addr, desc_size, param_id),
                                     .fallback = default_value,
                                     .least = min_value,
                                     .most = max_value,
                                     .writable = permissions == 1};
  return DOCA_PCC_DEV_STATUS_OK;
}

doca_pcc_dev_error_t doca_pcc_dev_algo_init_counter(uint32_t algo_idx, uint32_t counter_id,
                                                    uint32_t /*max_value*/,
                                                    uint32_t /*permissions*/, uint32_t desc_size,
                                                    uint64_t desc_addr) {
  const Uninterruptible allocating;
  rocelab::DeclaredAlgorithm* const algorithm = registry().algorithm(algo_idx);
  if (algorithm == nullptr || counter_id >= algorithm->counters.size())
    return DOCA_PCC_DEV_STATUS_FAIL;
  algorithm->counters[counter_id] = name_in(desc_addr, desc_size, counter_id);
  return DOCA_PCC_DEV_STATUS_OK;
}

doca_pcc_dev_error_t doca_pcc_dev_init_algo_slot(uint32_t portid, uint32_t algo_slot,
                                                 uint32_t algo_idx, uint32_t /*algo_en*/) {
  const Uninterruptible allocating;
  return registry().assign(portid, algo_slot, algo_idx) ? DOCA_PCC_DEV_STATUS_OK
                                                        : DOCA_PCC_DEV_STATUS_FAIL;
}

uint32_t* doca_pcc_dev_get_algo_params(uint32_t port_num, uint32_t algo_slot) {
  rocelab::Slot* const slot = registry().slot(port_num, algo_slot);
  return (slot == nullptr ? registry().spare_parameters() : slot->parameters).data();
}

uint32_t* doca_pcc_dev_get_counters(uint32_t port_num, uint32_t algo_slot) {
  rocelab::Slot* const slot = registry().slot(port_num, algo_slot);
  return slot == nullptr ? nullptr : slot->counters.data();
}

uint32_t doca_pcc_dev_get_algo_index(uint32_t port_num, uint32_t algo_slot) {
  if (algo_slot == DOCA_PCC_DEV_ALGO_SLOT_INTERNAL) return DOCA_PCC_DEV_ALGO_INDEX_INTERNAL;
  const rocelab::Slot* const slot = registry().slot(port_num, algo_slot);
  return slot == nullptr ? DOCA_PCC_DEV_SLOT_UNASSIGNED : slot->algorithm;
}

uint32_t doca_pcc_dev_get_algo_params_num(uint32_t port_num, uint32_t algo_slot) {
  const rocelab::Slot* const slot = registry().slot(port_num, algo_slot);
  return slot == nullptr ? 0
                         : static_cast<uint32_t>(registry().algorithm_of(*slot).parameters.size());
}

uint32_t doca_pcc_dev_get_counters_num(uint32_t port_num, uint32_t algo_slot) {
  const rocelab::Slot* const slot = registry().slot(port_num, algo_slot);
  return slot == nullptr ? 0
                         : static_cast<uint32_t>(registry().algorithm_of(*slot).counters.size());
}

void doca_pcc_dev_default_internal_algo(doca_pcc_dev_algo_ctxt_t* /*algo_ctxt*/,
                                        doca_pcc_dev_event_t* event,
                                        const doca_pcc_dev_attr_t* /*attr*/,
                                        doca_pcc_dev_results_t* results) {
  const Uninterruptible allocating;
  const PccNic& nic = PccNic::current();
  if (nic.flow() != nullptr)
    results->rate = nic.flow()->run_factory_algorithm(*event, nic.place().time);
}

int32_t doca_pcc_dev_fxp_log2(uint32_t a) {
  return a == 0 ? INT32_MIN : static_cast<int32_t>(std::log2(a / kFixedOne) * kFixedOne);
}

uint32_t doca_pcc_dev_fxp_power2(int32_t a) {
  return static_cast<uint32_t>(std::min<double>(std::exp2(a / kFixedOne) * kFixedOne, UINT32_MAX));
}

uint64_t doca_pcc_dev_get_timer() {
  return static_cast<uint64_t>(PccNic::current().place().time.ns() / 1000);
}

void doca_pcc_dev_printf(const char* format, ...) {
  const PccNic& nic = PccNic::current();
  if (nic.log() == nullptr || !nic.log()->has_room()) return;
  std::array<char, kLongestLine> text{};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text.data(), text.size(), format, arguments);
  va_end(arguments);
  const Uninterruptible allocating;
  nic.log()->add(nic.place().nic, nic.place().time, text.data());
}

void doca_pcc_dev_trace_5(int format_id, uint64_t arg1, uint64_t arg2, uint64_t arg3, uint64_t arg4,
                          uint64_t arg5) {
  doca_pcc_dev_printf("trace %d: %lu %lu %lu %lu %lu", format_id, arg1, arg2, arg3, arg4, arg5);
}

// What the linker makes of a controller's call to exit().
// NOLINTNEXTLINE(readability-identifier-naming)
void __wrap_exit(int /*status*/) { std::abort(); }

}  // extern "C"
