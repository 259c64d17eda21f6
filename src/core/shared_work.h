// Shares the long jobs before and after a run among threads, which last only as long as the call.
// With 0 threads, each of these takes as many as there are cores.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace rocelab {

// So many of a fabric's ports or flows take several times as long as starting a thread does.
constexpr size_t kItemsInATask = 1024;

// Calls `task` once with each number below `count`. If any throw, it throws what the lowest did, as
// one thread would, and the later ones may not have been done.
void share_tasks(size_t count, size_t threads, const std::function<void(size_t)>& task);

// The same, for items that are too small to be tasks.
void share_items(size_t count, size_t threads, const std::function<void(size_t)>& item);

// Has the kernel supply the pages of fresh memory, which takes longer than filling them does. It
// changes no byte.
void share_page_faults(std::span<std::byte> memory, size_t threads);

}  // namespace rocelab
