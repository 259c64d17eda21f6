// Asks for huge pages at the start of this process's heap, where a fabric of some hundreds of nodes
// fits. Such runs gain 5% to 10%. It is for a program's main(), and not for a library.
#pragma once

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

namespace rocelab {

// It is only a hint, so a step that fails does no harm.
inline void prefer_huge_pages() {
#ifdef __GLIBC__
  constexpr int kMebibyte = 1 << 20;
  constexpr int kStretch = 64 * kMebibyte;
  constexpr int kUsualPad = kMebibyte / 8;
  constexpr size_t kHugePage = size_t{2} * kMebibyte;
  // NOLINTBEGIN(concurrency-mt-unsafe, cppcoreguidelines-no-malloc): there is one thread as yet.
  auto* const start = static_cast<char*>(sbrk(0));
  mallopt(M_MMAP_THRESHOLD, 4 * kMebibyte);
  mallopt(M_TRIM_THRESHOLD, 2 * kStretch);
  // One allocation makes the heap grow by the whole stretch, which takes memory only when used.
  mallopt(M_TOP_PAD, kStretch);
  void* volatile const block = std::malloc(kMebibyte);
  std::free(block);
  mallopt(M_TOP_PAD, kUsualPad);
  char* const first = start + (kHugePage - reinterpret_cast<uintptr_t>(start) % kHugePage);
  auto* const end = static_cast<char*>(sbrk(0));
  // NOLINTEND(concurrency-mt-unsafe, cppcoreguidelines-no-malloc)
  if (first < end) madvise(first, static_cast<size_t>(end - first), MADV_HUGEPAGE);
#endif
}

}  // namespace rocelab
