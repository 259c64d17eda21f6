#include "core/shared_work.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <system_error>
#include <thread>
#include <vector>

#include "core/process.h"

namespace rocelab {

void share_tasks(size_t count, size_t threads, const std::function<void(size_t)>& task) {
  if (count <= 1 || threads == 1) {
    for (size_t index = 0; index < count; ++index) task(index);
    return;
  }
  std::vector<std::exception_ptr> failures(count);
  std::atomic<size_t> next = 0;
  // Tasks are begun in order, so all those before one that fails are done.
  const auto take_tasks = [&] {
    for (size_t index = next++; index < count; index = next++) {
      try {
        task(index);
      } catch (...) {
        failures[index] = std::current_exception();
        next = count;
      }
    }
  };
  const size_t size = std::min({count, threads == 0 ? count : threads, usable_cores()});
  std::vector<std::jthread> helpers;
  try {
    while (helpers.size() + 1 < size) helpers.emplace_back(take_tasks);
  } catch (const std::system_error&) {
    // Those that there are do it all.
  }
  take_tasks();
  helpers.clear();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void share_items(size_t count, size_t threads, const std::function<void(size_t)>& item) {
  share_tasks((count + kItemsInATask - 1) / kItemsInATask, threads, [&](size_t task) {
    const size_t end = std::min(count, (task + 1) * kItemsInATask);
    for (size_t index = task * kItemsInATask; index < end; ++index) item(index);
  });
}

void share_page_faults(std::span<std::byte> memory, size_t threads) {
  constexpr size_t kBytesInATask = size_t{1} << 20U;
  void* start = memory.data();
  size_t size = memory.size();
  if (size < kBytesInATask) return;
  std::align(static_cast<size_t>(getpagesize()), 1, start, size);
  // Where the kernel is too old for this, each page comes when it is first used.
  share_tasks(size / kBytesInATask, threads, [&](size_t task) {
    madvise(static_cast<std::byte*>(start) + task * kBytesInATask, kBytesInATask,
            MADV_POPULATE_WRITE);
  });
}

}  // namespace rocelab
