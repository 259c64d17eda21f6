#include "core/shared_work.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace rocelab {
namespace {

TEST(SharedWork, DoesEachItemOnce) {
  for (const size_t threads : {0U, 1U, 2U, 8U}) {
    for (const size_t count : {size_t{0}, size_t{1}, kItemsInATask, 5 * kItemsInATask + 1}) {
      std::vector<int> calls(count);
      share_items(count, threads, [&](size_t index) { ++calls.at(index); });
      EXPECT_EQ(calls, std::vector<int>(count, 1)) << threads << " threads";
    }
  }
}

TEST(SharedWork, ThrowsWhatTheLowestTaskDidThoughAnotherFailsSooner) {
  const auto task = [](size_t index) {
    if (index == 1) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    if (index > 0) throw std::runtime_error("task " + std::to_string(index));
  };
  for (const size_t threads : {1U, 2U, 8U}) {
    EXPECT_THAT([&] { share_tasks(8, threads, task); },
                testing::ThrowsMessage<std::runtime_error>(testing::StrEq("task 1")));
  }
}

TEST(SharedWork, LeavesMemoryAsItWasWhenItFetchesPages) {
  std::vector<char> memory(3'500'000, 'x');
  share_page_faults(std::as_writable_bytes(std::span(memory).subspan(7)), 2);
  EXPECT_EQ(std::ranges::count(memory, 'x'), std::ssize(memory));
}

}  // namespace
}  // namespace rocelab
