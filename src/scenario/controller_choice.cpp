#include "scenario/controller_choice.h"

#include <array>

#include "cc/builtin.h"

namespace rocelab {
namespace {

constexpr std::string_view kZtr = "sdk:ztr/app";

constexpr auto kPackaged = std::to_array<PackagedController>({
    {"ztr", kZtr, "{context: qp}"},
    {"ztr-pm", kZtr, "{context: qp, defines: [ZTR_PATH_MIGRATION]}"},
    {"ztr-rx-rate", kZtr, "{context: qp, defines: [ZTR_RX_RATE], np: 'sdk:ztr/np'}"},
    {"ztr-rx-rate-pm", kZtr,
     "{context: qp, defines: [ZTR_RX_RATE, ZTR_PATH_MIGRATION], np: 'sdk:ztr/np'}"},
    {"ztr-multipath", kZtr, "{context: qp, defines: [ZTR_MULTIPATH]}"},
    {"ztr-multipath-credits", kZtr, "{context: qp, defines: [ZTR_MULTIPATH, ZTR_CREDITS]}"},
    {"ztr-window-probeless", kZtr, "{context: qp, defines: [ZTR_MULTIPATH, ZTR_WINDOW_PROBELESS]}"},
});

}  // namespace

std::unique_ptr<Algorithm> Factory::make() const {
  if (!reacts) return steady_rate();
  std::vector<Setting> settings;
  for (const auto& entry : parameters) settings.push_back({entry.first, entry.second, {}});
  return dcqcn().make(Parameters(dcqcn().parameters, settings));
}

std::span<const PackagedController> packaged_controllers() { return kPackaged; }

std::vector<std::string> controller_names() {
  std::vector<std::string> names = names_of(builtins());
  for (const PackagedController& packaged : kPackaged) names.emplace_back(packaged.name);
  return names;
}

}  // namespace rocelab
