// A stretch of addresses that takes memory only where it is used, and can give it back.
#pragma once

#include <cstddef>
#include <span>

namespace rocelab {

class Pages {
 public:
  // Zeros; or, to be read only, an open file of that size.
  explicit Pages(size_t size, int file = -1);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  template <class T>
  std::span<T> as() const {
    return {static_cast<T*>(start_), size_ / sizeof(T)};
  }

  // The whole pages among these. They read as zeros afterwards, or as the file.
  template <class T>
  void give_back(std::span<T> items) const {
    give_back(static_cast<size_t>(items.data() - as<T>().data()) * sizeof(T), items.size_bytes());
  }

 private:
  void give_back(size_t offset, size_t size) const;

  size_t size_;
  void* start_;
};

}  // namespace rocelab
