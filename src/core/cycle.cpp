#include "core/cycle.h"

#include <algorithm>

namespace rocelab {

// A depth-first search. It keeps its own stack, since a path may be as long as the graph.
std::vector<uint32_t> find_cycle(size_t vertices, const std::vector<uint32_t>& starts,
                                 const Successors& successors) {
  enum State : uint8_t { kNew, kOnPath, kDone };
  std::vector<State> states(vertices, kNew);
  std::vector<uint32_t> path;
  std::vector<std::vector<uint32_t>> untried{{starts.rbegin(), starts.rend()}};
  while (!path.empty() || !untried.back().empty()) {
    if (untried.back().empty()) {
      states[path.back()] = kDone;
      path.pop_back();
      untried.pop_back();
      continue;
    }
    const uint32_t next = untried.back().back();
    untried.back().pop_back();
    if (states[next] == kOnPath) return {std::ranges::find(path, next), path.end()};
    if (states[next] == kDone) continue;
    states[next] = kOnPath;
    path.push_back(next);
    untried.push_back(successors(next));
  }
  return {};
}

}  // namespace rocelab
