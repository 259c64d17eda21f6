// The default time between DCQCN's rate increases.
#pragma once

#include <algorithm>

#include "cc/controller.h"

namespace rocelab {

// mlx5's is 300 us at any speed. On a slow link, though, Spectrum's default ECN range takes longer
// than that to drain: flows recover before they hear of their last burst, and a 16-to-1 incast
// fills the buffer. So under 40G it is at least the time of 900 packets, of 1 KB or more.
inline Duration usual_increase_period(const FlowContext& flow) {
  if (flow.line_rate >= 40_Gbps) return 300_us;
  return std::max(300_us, time_to_send(std::max(flow.mtu, 1_KB) * 900, flow.line_rate));
}

}  // namespace rocelab
