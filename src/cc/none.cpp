// No congestion control: every flow sends at line rate.
#include "cc/builtin.h"

namespace rocelab {
namespace {

class LineRate final : public FlowController {
 public:
  static constexpr Needs kNeeds{};

  struct Settings {
    static Settings from(const Parameters& /*parameters*/) { return {}; }
  };

  LineRate(const Settings& /*settings*/, const FlowContext& flow)
      : FlowController(flow.line_rate) {}
};

}  // namespace

std::unique_ptr<Algorithm> steady_rate() { return make_algorithm<LineRate>(Parameters({}, {})); }

Builtin no_control() { return {"none", {}, make_algorithm<LineRate>}; }

}  // namespace rocelab
