#include "results/skipping.h"

#include <algorithm>

namespace rocelab {

void Skipping::add(Stretch stretch) {
  constexpr size_t kMostStretches = 512;
  for (; !stretches.empty() && stretches.back().until >= stretch.from; stretches.pop_back()) {
    stretch = {std::min(stretch.from, stretches.back().from),
               std::max(stretch.until, stretches.back().until)};
  }
  stretches.push_back(stretch);
  if (stretches.size() <= kMostStretches) return;
  std::vector<Duration> gaps;
  for (size_t at = 1; at < stretches.size(); ++at)
    gaps.push_back(stretches[at].from - stretches[at - 1].until);
  std::ranges::nth_element(gaps, gaps.begin() + kMostStretches / 2);
  size_t kept = 0;
  for (const Stretch& next : stretches) {
    if (next.from - stretches[kept].until > gaps[kMostStretches / 2]) stretches[++kept] = next;
    stretches[kept].until = next.until;
  }
  stretches.resize(kept + 1);
}

}  // namespace rocelab
