// Looks for the least of a costly, rough function over the unit cube, with NLopt.
#pragma once

#include <functional>
#include <span>

namespace rocelab {

struct Search {
  size_t dimensions = 0;
  std::function<double(std::span<const double>)> cost;
  // The share of the budget that is gone. The search ends at 1, or when it finds nothing new.
  std::function<double()> spent;

  // DIRECT-L looks everywhere, and then Subplex refines its best. Neither needs a gradient.
  void run() const;
};

}  // namespace rocelab
