// No congestion control: every flow sends at line rate, or at one that is given.
#include <algorithm>
#include <array>

#include "cc/builtin.h"

namespace rocelab {
namespace {

constexpr auto kSteadyParameters =
    std::to_array<Parameter>({{"rate", ParameterUnit::kMbps, 0, 0, 1.6e6}});

class SteadyRate final : public FlowController {
 public:
  static constexpr Needs kNeeds{};

  struct Settings {
    Rate rate;

    static Settings from(const Parameters& parameters) { return {parameters.rate("rate")}; }
  };

  SteadyRate(const Settings& settings, const FlowContext& flow)
      : FlowController(settings.rate.is_zero() ? flow.line_rate
                                               : std::min(settings.rate, flow.line_rate)) {}

 private:
  void walk_own(StateWalk& /*walk*/) override {}
};

}  // namespace

std::unique_ptr<Algorithm> steady_rate() {
  return make_algorithm<SteadyRate>(Parameters(kSteadyParameters, {}));
}

Builtin no_control() { return {"none", kSteadyParameters, make_algorithm<SteadyRate>}; }

}  // namespace rocelab
