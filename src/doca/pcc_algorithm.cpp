#include "doca/pcc_algorithm.h"

#include <fmt/format.h>

#include <algorithm>

#include "cc/builtin.h"
#include "core/unit_text.h"
#include "doca/compiler.h"
#include "doca/pcc_flow.h"

namespace rocelab {

PccAlgorithm::PccAlgorithm(const std::filesystem::path& folder, std::vector<Setting> settings,
                           const Position& named_at)
    : name_(folder.filename().string()),
      settings_(std::move(settings)),
      copies_(compile_folder(folder, named_at), named_at),
      factory_(dcqcn().make(Parameters(dcqcn().parameters, {}))) {}

void PccAlgorithm::rehearse() {
  PccNic spare(ControllerFault::kNone, copies_, scratch_);
  spare.print_to(&log_);
  spare.init();
  const Slot* const slot = spare.registry().slot(kFlowPort, kFlowSlot);
  for (const Setting& setting : settings_) {
    add_write(setting, slot == nullptr ? std::vector<DeclaredParameter>()
                                       : spare.registry().algorithm_of(*slot).parameters);
  }
  if (!spare.write_parameters(writes_)) {
    throw InputError(settings_.front().position, "the controller refuses these parameters",
                     "See what its doca_pcc_dev_user_set_algo_params accepts.");
  }
}

void PccAlgorithm::add_write(const Setting& setting,
                             const std::vector<DeclaredParameter>& declared) {
  auto found = std::ranges::find(declared, setting.name, &DeclaredParameter::name);
  if (found == declared.end()) {
    throw InputError(setting.position,
                     fmt::format("the controller {} has no parameter '{}'", name_, setting.name),
                     suggest(setting.name, names_of(declared)));
  }
  if (!found->writable) {
    throw InputError(setting.position, fmt::format("{} is read-only", setting.name),
                     "Remove it here, or register it with permission 1.");
  }
  const int64_t value = parse_integer(setting.text, setting.position);
  if (value < found->least || value > found->most) {
    throw InputError(setting.position, fmt::format("{} cannot be {}", setting.name, setting.text),
                     fmt::format("Give a value from {} to {}.", found->least, found->most));
  }
  writes_[static_cast<uint32_t>(found - declared.begin())] = static_cast<uint32_t>(value);
}

std::unique_ptr<FlowController> PccAlgorithm::open(const FlowContext& flow) {
  const auto [entry, is_new] = nics_.try_emplace(flow.nic, flow.nic, copies_, scratch_);
  PccNic& nic = entry->second;
  if (is_new) {
    // Every NIC prints the same while it starts, and the rehearsal has logged that once.
    nic.init();
    nic.write_parameters(writes_);
    nic.print_to(&log_);
  }
  return std::make_unique<PccFlow>(nic, *factory_, flow);
}

std::vector<std::pair<std::string, uint64_t>> PccAlgorithm::counters() const {
  std::vector<std::pair<std::string, uint64_t>> totals;
  for (const auto& [id, nic] : nics_) {
    const Slot* const slot = nic.registry().slot(kFlowPort, kFlowSlot);
    if (slot == nullptr) continue;
    const std::vector<std::string>& names = nic.registry().algorithm_of(*slot).counters;
    totals.resize(std::max(totals.size(), names.size()));
    for (size_t i = 0; i < names.size(); ++i)
      totals[i] = {names[i], totals[i].second + slot->counters[i]};
  }
  return totals;
}

}  // namespace rocelab
