// The sets of equally good ports that a switch has met, so that a cached decision can name one.
#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <vector>

#include "scenario/topology.h"

namespace rocelab {

class ChoiceSets {
 public:
  uint32_t index_of(std::span<const PortId> ports) {
    auto known = indexes_.find(ports);
    if (known == indexes_.end()) {
      known = indexes_.emplace(std::vector(ports.begin(), ports.end()), sets_.size()).first;
      sets_.emplace_back(known->first);
    }
    return known->second;
  }
  std::span<const PortId> operator[](uint32_t index) const { return sets_[index]; }

 private:
  struct InOrder {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)

    bool operator()(std::span<const PortId> a, std::span<const PortId> b) const {
      return std::ranges::lexicographical_compare(a, b);
    }
  };

  std::map<std::vector<PortId>, uint32_t, InOrder> indexes_;
  std::vector<std::span<const PortId>> sets_;  // The keys of that.
};

}  // namespace rocelab
