// What a run did not simulate packet by packet, and how wrong that may have made it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/units.h"

namespace rocelab {

struct Skipping {
  struct Stretch {
    Time from;
    Time until;
  };

  // Both are among the run's packet-hops. The first kind changes no result.
  int64_t exact_hops = 0;
  int64_t approximate_hops = 0;

  // The rest are of the approximate kind alone.
  // The stretches and transfers that were run in full, and compared with what a skip would give.
  int64_t samples = 0;
  // These two are shares, and the error may have either sign. The first is of the time of the run,
  // a step or a collective, whichever is worst. The second is of any flow's completion time.
  double time_error = 0;
  double completion_error = 0;
  // In order, and apart. A long run's nearest ones are joined, so that they stay few.
  std::vector<Stretch> stretches{};
  // What kept `skip: steady` from skipping most often, as a clause. It may be empty.
  std::string_view obstacle{};

  // A job on an ideal network can be so with no hop skipped.
  bool is_approximate() const { return approximate_hops > 0 || time_error > 0; }
  // It ends no sooner than those before it began.
  void add(Stretch stretch);
};

}  // namespace rocelab
