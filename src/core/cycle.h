// Finds a cycle in a directed graph whose vertices are numbered from 0.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace rocelab {

using Successors = std::function<std::vector<uint32_t>(uint32_t vertex)>;

// The vertices of one that can be reached from `starts`, in order. Empty if there is none.
std::vector<uint32_t> find_cycle(size_t vertices, const std::vector<uint32_t>& starts,
                                 const Successors& successors);

}  // namespace rocelab
