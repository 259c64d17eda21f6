#include "core/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <new>

namespace rocelab {

Pages::Pages(size_t size, int file)
    : size_(size),
      start_(file < 0 ? mmap(nullptr, size + 1, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                      : mmap(nullptr, size + 1, PROT_READ, MAP_SHARED, file, 0)) {
  if (start_ == MAP_FAILED) throw std::bad_alloc();
}

Pages::~Pages() { munmap(start_, size_ + 1); }

void Pages::give_back(size_t offset, size_t size) const {
  const auto page = static_cast<size_t>(getpagesize());
  const size_t first = (offset + page - 1) / page * page;
  const size_t end = (offset + size) / page * page;
  if (first < end) madvise(static_cast<std::byte*>(start_) + first, end - first, MADV_DONTNEED);
}

}  // namespace rocelab
